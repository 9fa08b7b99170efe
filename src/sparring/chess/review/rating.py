"""Estimate a player's rating from their moves alone, by how likely the shipped model finds them at several."""

from typing import NamedTuple

import numpy as np

from sparring.agents.chess.model import HumanModel
from sparring.agents.chess.predictions import Map, batches_of, joined
from sparring.games.chess.games import Games
from sparring.measure.scores import Z_95

GRID = np.array([850, 1250, 1650, 2050, 2600])
_MOST_MOVES = 2000  # The latest. Beyond this, style is a larger error than chance.
# Fitted by benchmarks/chess_rating.py.
_WEIGHTS = np.array([2119.0, -2627, 3177, 3443, 2283])
_USUAL, _SPREAD = 1686.0, 359.0
_BY_STYLE, _BY_A_MOVE = 160.0, 2265.0


class Estimate(NamedTuple):
    rating: float
    interval: tuple[float, float]
    moves: int


def evidence(model: HumanModel, games: Games, plies: np.ndarray, map_: Map = map) -> np.ndarray:
    """[plies, ratings - 1]: how much likelier each move is at each rating of the grid than at the one below."""

    def surprise(rating: float) -> np.ndarray:
        return joined(model.guess(games, batch, rating) for batch in batches_of(plies)).surprise

    return -np.diff(np.stack(list(map_(surprise, GRID.tolist())), 1), axis=1)


def estimate_rating(model: HumanModel, games: Games, plies: np.ndarray, map_: Map = map) -> Estimate:
    """With few moves it leans towards the usual rating, and its 95% interval is wide."""
    plies = plies[-_MOST_MOVES:]
    measured = _WEIGHTS[0] + evidence(model, games, plies, map_).mean(0) @ _WEIGHTS[1:]
    noise = _BY_STYLE**2 + _BY_A_MOVE**2 / len(plies)
    trust = _SPREAD**2 / (_SPREAD**2 + noise)
    rating, margin = _USUAL + trust * (measured - _USUAL), Z_95 * (trust * noise) ** 0.5
    return Estimate(round(rating), (round(rating - margin), round(rating + margin)), len(plies))
