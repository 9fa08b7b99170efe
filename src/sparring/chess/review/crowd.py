"""From a file of many people's games, samples of two groups: those at one rating, and those at a higher one."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparring.chess.rules.exports import Filters
from sparring.chess.rules.games import Games
from sparring.chess.rules.pgn import UNWANTED, Reader, sample_games
from sparring.core.errors import SparringError

_WIDTH = 100  # A group's players are within this of its rating.
_SAMPLED_FOR_EACH = 25  # About 6% of Lichess's games have evaluations.
_FEWEST_GAMES, _GAMES_OF_ONE_PLAYER = 20, 10


class RatingGroup(NamedTuple):
    games: Games
    sides: np.ndarray


def read_groups(
    paths: Sequence[Path],
    ratings: tuple[float, float],
    filters: Filters,
    most: int,
    random: np.random.Generator,
    on_games: Callable[[int], None],
) -> tuple[list[RatingGroup], Reader]:
    """Games that come with evaluations are preferred, if both groups have enough."""
    width = min(_WIDTH, abs(ratings[1] - ratings[0]) / 2)

    def seats(headers: np.ndarray, rating: float) -> np.ndarray:
        return (rating - width <= headers["ratings"]) & (headers["ratings"] < rating + width)

    def stratum_of(headers: np.ndarray) -> np.ndarray:
        has = [seats(headers, rating).any(1) for rating in ratings]
        is_fit = filters.passed_by(headers) & ~headers["has_bot"] & (has[0] | has[1])
        return np.where(is_fit, has[1] & ~has[0], UNWANTED)

    games, reader = sample_games(paths, _SAMPLED_FOR_EACH * most, stratum_of, random, on_games)
    games = games.distinct()
    games = games.take(random.permutation(len(games)))
    has_evals = np.isfinite(games.evals[games.first + games.headers["plies"] // 2])
    sides = [_capped(games, seats(games.headers, rating)) for rating in ratings]
    if all((side.any(1) & has_evals).sum() >= _FEWEST_GAMES for side in sides):
        sides = [side & has_evals[:, None] for side in sides]
    chosen = [np.flatnonzero(side.any(1))[:most] for side in sides]
    if len(chosen[0]) < min(_FEWEST_GAMES, most):
        raise SparringError(
            f"Only {len(chosen[0])} of the {reader.games:,} games have a player rated about {ratings[0]:g}. "
            "Give another --rating, or a --player."
        )
    return [RatingGroup(games.take(rows), side[rows]) for rows, side in zip(chosen, sides, strict=True)], reader


def _capped(games: Games, seats: np.ndarray) -> np.ndarray:
    """One busy account must not speak for its whole group."""
    seats, counts = seats.copy(), dict[bytes, int]()
    for game, colour in zip(*np.nonzero(seats), strict=True):
        name = games.headers["players"][game, colour].tobytes()
        counts[name] = counts.get(name, 0) + 1
        seats[game, colour] = counts[name] <= _GAMES_OF_ONE_PLAYER or name.strip(b"\0") in (b"", b"?")
    return seats
