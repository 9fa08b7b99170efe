"""Give each of a learner's seats a strategy z to follow, and keep its pseudo-rewards."""

from typing import NamedTuple

import numpy as np

from sparring.agents.strategy import StrategyShape, order_built
from sparring.core.protocol import GameSpec, Step
from sparring.play.settings import Strategy


class StrategyPool(NamedTuple):
    """The strategies to draw from."""

    shape: StrategyShape
    strategies: np.ndarray  # [count, size]
    odds: np.ndarray


class StrategyConditioning:
    def __init__(
        self, pool: StrategyPool, settings: Strategy, spec: GameSpec, places: int, random: np.random.Generator
    ) -> None:
        self._pool, self._shape, self._settings, self._random = pool, pool.shape, settings, random
        self._columns = self._shape.columns(spec.events)
        self._z = np.zeros((places, spec.seats, self._shape.size), np.int8)
        self._counts = np.zeros((places, spec.seats, len(self._columns)), np.float32)
        self._weights = np.zeros((places, spec.seats, 2), np.float32)
        self._reward = np.zeros((places, spec.seats, 2), np.float32)
        self._built: dict[tuple[int, int], list[int]] = {}

    def begin(self, places: np.ndarray) -> None:
        settings, random, seats = self._settings, self._random, self._z.shape[1]
        z = random.choice(self._pool.strategies, len(places) * seats, p=self._pool.odds)
        is_shown = random.random((len(z), 2)) < (settings.keep_order, settings.keep_made)
        is_shown &= random.random((len(z), 1)) < settings.share
        self._z[places] = self._shape.masked(z, *is_shown.T).reshape(len(places), seats, -1)
        is_rewarded = random.random((len(places), seats, 2)) < settings.rewarded
        self._weights[places] = is_rewarded * (settings.order_weight, settings.made_weight)
        self._counts[places] = self._reward[places] = 0
        self._built |= {(place, seat): [] for place in places.tolist() for seat in range(seats)}

    def has_strategy(self, places: np.ndarray) -> np.ndarray:
        """[places, seats]"""
        return self._z[places].any(2)

    def condition(self, step: Step, places: np.ndarray, seats: np.ndarray) -> np.ndarray:
        return self._shape.condition(self._z[places, seats], step.tally[places, seats][:, self._columns])

    def reward_so_far(self, step: Step, places: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """[rows, 2]: how far each distance has fallen since the match began, times its weight."""
        counts = step.tally[places, seats][:, self._columns]
        for row in np.flatnonzero((counts != self._counts[places, seats]).any(axis=1)).tolist():
            seat = int(places[row]), int(seats[row])
            self._built[seat] += order_built((counts[row] - self._counts[seat])[None])
            before, now = (self._shape.distances(self._z[seat], built) for built in ([], self._built[seat]))
            self._counts[seat], self._reward[seat] = counts[row], self._weights[seat] * np.subtract(before, now)
        return self._reward[places, seats]
