"""Find out, from random play, whether a game's actions are numbered by the cells of its board.

Few games say so. But if they are, the cells that legal actions name all look alike: empty, or with the mover's piece.
"""

import functools
import itertools
from typing import Any

import numpy as np

from sparring.core.parts import Cell, Grid, places_of
from sparring.core.protocol import Game, Options
from sparring.core.random_play import random_steps

_DECISIONS, _SECONDS = 300, 0.5
_MOST_EXTRA = 2  # A pass, and a swap or a resignation.
_MOST_DOUBT = 0.3  # Of the entropy of a cell's look, the share that may be left once it is known to be named.


@functools.lru_cache(1)
def cell_action(game: Game) -> Cell | None:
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
    count = int(min(_DECISIONS, max(20, _SECONDS / (spec.decision_cost or 1e-9))))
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
