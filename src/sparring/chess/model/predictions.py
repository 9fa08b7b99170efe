"""What any model of people's moves says about positions from games, for measuring it."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from sparring.chess.rules.games import Games
from sparring.chess.rules.positions import Positions

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
# Takes a function of the games and a batch of their plies, and some batches.
MapOverGames = Callable[[Callable[[Games, np.ndarray], Any], list[np.ndarray]], list[Any]]
_BATCH = 256


class Guesses(NamedTuple):
    likeliest: np.ndarray  # Moves.
    surprise: np.ndarray  # The negative log of the chance given to the move played; NaN from an engine.
    blunder: np.ndarray  # The chance of one; NaN from a model that does not say.


def guesses_from(positions: Positions, log_chances: np.ndarray, played: np.ndarray, blunder: np.ndarray) -> Guesses:
    starts = positions.starts[:-1]
    best = np.flatnonzero(log_chances == np.maximum.reduceat(log_chances, starts)[positions.owners])
    return Guesses(positions.moves[best[np.searchsorted(best, starts)]], -log_chances[positions.find(played)], blunder)


def batches_of(plies: np.ndarray, size: int = _BATCH) -> list[np.ndarray]:
    return [plies[start : start + size] for start in range(0, len(plies), size)]


def joined(parts: Iterable[Guesses]) -> Guesses:
    nothing = Guesses(np.zeros(0, np.uint16), np.zeros(0), np.zeros(0))
    return Guesses(*map(np.concatenate, zip(nothing, *parts, strict=True)))
