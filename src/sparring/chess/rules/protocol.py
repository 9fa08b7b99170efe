"""Which moves count, by the protocol of McIlroy-Young and others (2020)."""

import numpy as np

from sparring.chess.rules.games import Games, is_bullet

BIN = 100
OPENING_PLIES, LEAST_SECONDS = 10, 30


def shared_bin(headers: np.ndarray) -> np.ndarray:
    """Such as 1100, if both players are from 1100 to 1199; otherwise 0."""
    bins = np.nan_to_num(headers["ratings"]).astype(np.int64) // BIN * BIN
    return np.where(bins[:, 0] == bins[:, 1], bins[:, 0], 0)


def is_considered(games: Games, game: np.ndarray, ply: np.ndarray) -> np.ndarray:
    """Not bullet, not the opening, and not made in haste. What a file does not say rules nothing out."""
    in_haste = games.clock_before(game, ply) < LEAST_SECONDS
    return ~is_bullet(games.headers)[game] & (ply >= OPENING_PLIES) & ~in_haste
