"""Play a game at random, to find out what it is like, and whether its actions are the cells of its board."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.parts import Cell, Grid, places_of
from sparring.core.protocol import Game, GameSpec, Matches, Options, Step

_LONGEST_GAME = 1_000_000
_SAMPLED_DECISIONS, _SAMPLED_SECONDS = 2000, 2.0
_BOARD_DECISIONS, _BOARD_SECONDS = 300, 0.5
_MOST_EXTRA = 2  # A pass, and a swap or a resignation.
_MOST_DOUBT = 0.3  # Of the entropy of a cell's look, the share that may be left once it is known to be named.


def random_actions(spec: GameSpec, mask: np.ndarray, random: np.random.Generator) -> np.ndarray:
    actions, _ = spec.layout.at_random(mask, random.random((len(mask), len(spec.heads))))
    return actions[:, 0] if len(spec.heads) == 1 else actions


def random_steps(spec: GameSpec, matches: Matches, count: int, random: np.random.Generator) -> Iterator[Step]:
    """Without end: a finished match is followed by another."""
    vacant, mask = np.arange(count), np.zeros((0, spec.actions), bool)
    while True:
        matches.start_many(vacant, random.integers(1 << 31, size=len(vacant)), (None, None))
        step = matches.step(random_actions(spec, mask, random))
        yield step
        vacant, mask = step.ended.copy(), step.mask


class RandomPlayStatistics(NamedTuple):
    decisions: float  # In a game, by all seats together.
    seconds: float  # Of a game.
    margin: float  # The root mean square of 2 * payoff - 1, among the games that were not drawn; else 1.
    mean: np.ndarray  # Of each number in an observation.
    reach: np.ndarray  # How far each strayed from its mean.
    deviation: np.ndarray
    largest: np.ndarray  # Whatever its sign.
    legal: float  # The options in a decision.


@functools.lru_cache(1)
def random_play_statistics(game: Game) -> RandomPlayStatistics:
    """From whole games. The same game always gives the same figures."""
    spec = game.spec
    total, low, high = np.zeros(spec.observation_size), np.inf, -np.inf
    squares = np.zeros_like(total)
    seen, legal, games, seconds, leads = 0, 0, 0, 0.0, []
    for number, step in enumerate(random_steps(spec, game.matches(1, Options()), 1, np.random.default_rng(0))):
        seen, legal = seen + len(step.match), legal + int(step.mask.sum())
        if len(step.match):
            total += step.observation.sum(0, dtype=float)
            squares += np.square(step.observation, dtype=float).sum(0)
            low, high = np.minimum(low, step.observation.min(0)), np.maximum(high, step.observation.max(0))
        if len(step.ended):
            games, seconds = games + 1, seconds + float(step.seconds[0])
            leads.append(2 * float(step.payoff[0]) - 1)
            if max(seen, games) >= _SAMPLED_DECISIONS or seen * spec.decision_cost > _SAMPLED_SECONDS:
                break
        elif number > _LONGEST_GAME:
            raise SparringError(f"A game of {spec.name} was still going after {_LONGEST_GAME} steps of random play.")
    if not seen:
        raise SparringError(f"Games of {spec.name} end before anyone has a decision to make.")
    margin = float(np.sqrt(np.mean([lead**2 for lead in leads if abs(lead) > 1e-6] or 1)))
    mean = total / seen
    reach, deviation = np.maximum(high - mean, mean - low), np.sqrt(np.maximum(squares / seen - mean**2, 0))
    return RandomPlayStatistics(
        seen / games, seconds / games, margin, mean, reach, deviation, np.maximum(high, np.negative(low)), legal / seen
    )


@functools.lru_cache(1)
def cell_action(game: Game) -> Cell | None:
    """Few games say that their actions are cells. If they are, the cells that legal actions name all look alike."""
    spec = game.spec
    grids = [part for part in spec.observation if isinstance(part, Grid)]
    if len(grids) != 1 or len(spec.heads) != 1 or spec.action:
        return None
    planes, extra = divmod(spec.heads[0], grids[0].items)
    if not planes or extra > _MOST_EXTRA:
        return None
    looks, masks, seats = _sample(game, grids[0])
    for planes_first in (False, True)[: 1 + (planes > 1)]:
        named: Any = masks[:, : planes * grids[0].items]
        named = named.reshape(len(named), planes, -1).any(1) if planes_first else named.reshape(*looks.shape, -1).any(2)
        doubt = np.sum([(_entropy(looks[own][named[own]]), _entropy(looks[own])) for own in seats], axis=0)
        if doubt[0] < _MOST_DOUBT * doubt[1]:
            return Cell("action", grids[0].name, planes, extra, planes_first)
    return None


def _sample(game: Game, grid: Grid) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """For some decisions: a number for each cell's look, the masks, and which of them are each seat's."""
    spec = game.spec
    steps = (
        step for step in random_steps(spec, game.matches(1, Options()), 1, np.random.default_rng(0)) if len(step.match)
    )
    count = int(min(_BOARD_DECISIONS, max(20, _BOARD_SECONDS / (spec.decision_cost or 1e-9))))
    place = places_of(spec.observation)[grid.name]
    rows = [(s.observation[0, place].copy(), s.mask[0].copy(), s.seat[0]) for s in itertools.islice(steps, count)]
    planes, masks, seats = map(np.array, zip(*rows, strict=True))
    cells = planes.reshape(count, *grid.shape)
    cells = (cells if grid.channels_last else np.moveaxis(cells, 1, -1)).reshape(-1, grid.channels)
    # Planes that are the same all over the board, such as whose turn it is, say nothing of a cell.
    varies = np.ptp(cells.reshape(count, grid.items, -1), axis=1).any(0)
    looks = np.unique(cells[:, varies] @ np.random.default_rng(0).random(varies.sum()), return_inverse=True)[1]
    return looks.reshape(count, -1), masks, [seats == seat for seat in np.unique(seats)]


def _entropy(looks: np.ndarray) -> float:
    shares = np.unique(looks, return_counts=True)[1] / max(looks.size, 1)
    return float(-(shares * np.log(shares)).sum())
