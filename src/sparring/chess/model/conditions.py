"""What the model is told beside the board: ratings, time control and clock. NaN is unknown."""

import numpy as np

from sparring.chess.rules.games import Games

RATING, OPPONENT_RATING, BASE, INCREMENT, CLOCK = range(5)
INPUTS = 20


def conditions_at(games: Games, game: np.ndarray, ply: np.ndarray) -> np.ndarray:
    colour, ratings = games.colour(game, ply), games.headers["ratings"]
    pace = games.headers["base"][game], games.headers["increment"][game], games.clock_before(game, ply)
    return np.stack([ratings[game, colour], ratings[game, 1 - colour], *pace], 1)


def at_leisure(rating: float, count: int) -> np.ndarray:
    """Two players of one rating, in a ten-minute game."""
    return np.tile(np.array([rating, rating, 600, 0, np.nan], np.float32), (count, 1))


def as_inputs(conditions: np.ndarray) -> np.ndarray:
    """A few smooth functions of each, all 0 where it is unknown."""
    rating, opponent, base, increment, clock = conditions.astype(np.float32).T
    skill, other = (np.clip((value - 1600) / 500, -2.5, 3.5) for value in (rating, opponent))
    pace, left = np.log(np.clip(base + 40 * increment, 15, 5400) / 400), np.log(np.clip(clock, 1, 3600) / 100)
    columns = [
        *(1 + 0 * skill, skill, np.tanh(skill), np.hypot(1, skill) - 1.3, np.maximum(skill - 1.5, 0)),
        *(1 + 0 * other, np.tanh(other), np.tanh(skill - other)),
        *(1 + 0 * pace, pace / 2, np.tanh(2 * pace), np.maximum(-pace - 1, 0), np.minimum(increment, 3) / 3),
        *(1 + 0 * left, left / 2, np.maximum(-left - 1, 0), np.minimum(clock / np.maximum(base, 1), 1)),
        *(np.maximum(-left, 0) * np.minimum(increment, 3) / 3, np.tanh(skill) * np.tanh(pace), np.ones_like(skill)),
    ]
    return np.nan_to_num(np.stack(columns, 1))
