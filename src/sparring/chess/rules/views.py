"""An observation of the `Game`: the oldest board that the model remembers, the moves since, and the ply."""

import numpy as np

from sparring.chess.rules.board import FIELDS
from sparring.chess.rules.games import Games
from sparring.chess.rules.positions import REMEMBERED, Positions, positions_at

GAME_INTERFACE = "chess 1"
VIEW = np.dtype([("board", "<i8", FIELDS), ("moves", "<u2", REMEMBERED), ("ply", "<i2")])
MOST_LEGAL = 218  # An action is a move's place in the list of legal ones.


def as_games(observation: np.ndarray) -> tuple[Games, np.ndarray]:
    """The remembered stretch of each game, and how long the whole game has been."""
    views = np.ascontiguousarray(observation).view(VIEW)[:, 0]
    games, remembered = Games.empty(len(views)), np.minimum(views["ply"], REMEMBERED)
    games.headers["start"], games.headers["plies"] = views["board"], remembered
    games.headers["black_first"] = (views["ply"] - remembered) % 2
    moves = views["moves"][np.arange(REMEMBERED) < remembered[:, None]]
    return Games(games.headers, moves, games.evals, games.clocks), views["ply"]


def positions_in(observation: np.ndarray) -> Positions:
    games, ply = as_games(observation)
    positions = positions_at(games, np.arange(len(games)), games.headers["plies"])
    positions.known[:] = ply
    return positions
