"""What an agent sees of an OpenSpiel state: the game's tensor, then one flag for each seat."""

import math
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.observation import make_observation

from sparring.core.bots import Bot
from sparring.core.parts import SEAT, Grid, ObservationPart, Symmetry, Vector

_TYPE = pyspiel.GameType
_FLAGS = np.eye(2, dtype=np.float32)


class Viewer:
    """Not to be shared between threads: it has one buffer."""

    def __init__(self, game: Any) -> None:
        kind = game.get_type()
        hides = kind.information == _TYPE.Information.IMPERFECT_INFORMATION
        # Where nothing is hidden the past adds nothing, and the observation is the smaller tensor.
        self.recalls = kind.provides_information_state_tensor and (hides or not kind.provides_observation_tensor)
        self._observer = make_observation(
            game, pyspiel.IIGObservationType(perfect_recall=True) if self.recalls else None
        )
        self.size, self._actions = self._observer.tensor.size, game.num_distinct_actions()

    def parts(self, symmetries: tuple[Symmetry, ...]) -> tuple[ObservationPart, ...]:
        """A tensor of three dimensions is a grid. So is one whose rows are a square board, with an action a cell."""
        parts: list[ObservationPart] = []
        for name, tensor in self._observer.dict.items():
            shape, side = tensor.shape, math.isqrt(self._actions)
            shape = (shape[0], side, side) if shape[1:] == (side * side,) == (self._actions,) and side > 2 else shape
            if len(shape) == 3 and tensor.size:
                parts.append(
                    Grid(name, shape[0], shape[1], shape[2], symmetries=symmetries if shape[1] == shape[2] else ())
                )
            elif tensor.size:
                parts.append(Vector(name.replace(SEAT, "seats"), tensor.size))
        return (*parts, Vector(SEAT, 2))

    def tensor(self, state: Any, seat: int) -> np.ndarray:
        self._observer.set_from(state, seat)
        return self._observer.tensor

    def observe(self, state: Any, seat: int, observation: np.ndarray, mask: np.ndarray) -> None:
        self._observer.set_from(state, seat)
        observation[: self.size], observation[self.size + seat] = self._observer.tensor, 1
        mask.put(state.legal_actions(seat), True)

    def observe_all(self, states: list[Any], seats: np.ndarray) -> np.ndarray:
        look, read = self._observer.set_from, self._observer.tensor.tobytes
        tensors = b"".join([look(state, seat) or read() for state, seat in zip(states, seats.tolist(), strict=True)])
        return np.hstack([np.frombuffer(tensors, np.float32).reshape(-1, self.size), _FLAGS[seats]])

    def consult(self, bot: Bot, state: Any, seat: int, random: np.random.Generator) -> np.ndarray:
        """The chance that a bot gives each action."""
        mask = np.array(state.legal_actions_mask(seat), bool)
        return bot.chances(bot.answer(lambda: self.tensor(state, seat).copy(), mask, seat, state.clone, random), mask)
