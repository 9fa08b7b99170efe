"""Estimate a player's rating from their moves alone, by how likely the shipped model finds them at several."""

from typing import NamedTuple

import numpy as np

from sparring.chess.model.model import HumanModel
from sparring.chess.model.predictions import Map, batches_of, joined
from sparring.chess.rules.games import Games
from sparring.measure.scores import Z_95

GRID = np.array([850, 1250, 1650, 2050, 2600])
_MOST_MOVES = 2000  # The latest. Beyond this, style is a larger error than chance.
_MOST_EVIDENCE, _OPENING_PLIES = 0.2, 32
# Fitted by benchmarks/chess/rating.py.
_WEIGHTS = np.array([1838.0, -1085, 2530, 386, 2018])
_USUAL, _SPREAD = 1680.0, 385.0
_BY_STYLE, _BY_A_MOVE = 142.0, 2182.0


class Estimate(NamedTuple):
    rating: float
    interval: tuple[float, float]
    moves: int


def evidence(model: HumanModel, games: Games, plies: np.ndarray, map_: Map = map) -> np.ndarray:
    """[plies, ratings - 1]: how much likelier each move is at each rating of the grid than at the one below.

    It is capped, so that one slip of the mouse does not outweigh many ordinary moves.
    """

    def surprise(rating: float) -> np.ndarray:
        return joined(model.guess(games, batch, rating) for batch in batches_of(plies)).surprise

    return np.tanh(-np.diff(np.stack(list(map_(surprise, GRID.tolist())), 1), axis=1) / _MOST_EVIDENCE)


def worth_of(games: Games, plies: np.ndarray) -> np.ndarray:
    """Early moves count for less: people repeat their openings, and learn them from stronger players."""
    return np.minimum(1, (games.locate(plies)[1] + 1) / _OPENING_PLIES)


def estimate_rating(model: HumanModel, games: Games, plies: np.ndarray, map_: Map = map) -> Estimate:
    """With few moves it leans towards the usual rating, and its 95% interval is wide."""
    plies = plies[-_MOST_MOVES:]
    worth = worth_of(games, plies)
    measured = _WEIGHTS[0] + np.average(evidence(model, games, plies, map_), 0, worth) @ _WEIGHTS[1:]
    noise = _BY_STYLE**2 + _BY_A_MOVE**2 / worth.sum()
    trust = _SPREAD**2 / (_SPREAD**2 + noise)
    rating, margin = _USUAL + trust * (measured - _USUAL), Z_95 * (trust * noise) ** 0.5
    return Estimate(round(rating), (round(rating - margin), round(rating + margin)), len(plies))
