"""What moves cost, by the engine evaluations in a file. Only labels come from these: no model is shown them."""

import numpy as np

from sparring.chess.rules.games import EVAL_CAP, Games

BLUNDER = 0.1  # Of win probability.
_SLOPE = 0.00368208  # Lichess's, per centipawn.


def win_probability(centipawns: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-_SLOPE * centipawns.astype(np.float64)))


def centipawns_of(chance: float) -> float:
    bounded = min(max(chance, 1e-9), 1 - 1e-9)
    return float(np.clip(np.log(bounded / (1 - bounded)) / _SLOPE, -EVAL_CAP, EVAL_CAP))


def chances(games: Games, game: np.ndarray, ply: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mover's win probability before and after each move; NaN where the file does not say."""
    index, sign = games.first[game] + ply, 1 - 2 * games.colour(game, ply)
    before = np.where(ply > 0, games.evals[index - 1], np.nan)
    return win_probability(sign * before), win_probability(sign * games.evals[index])


def blundered(games: Games, game: np.ndarray, ply: np.ndarray) -> np.ndarray:
    """1, 0 or NaN."""
    before, after = chances(games, game, ply)
    return np.where(np.isnan(before - after), np.nan, before - after >= BLUNDER)
