"""The positions that a model is scored on."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparring.chess.rules.games import Games, is_bullet
from sparring.chess.rules.pgn import Reader
from sparring.chess.rules.protocol import BIN, LEAST_SECONDS, OPENING_PLIES, is_considered, shared_bin
from sparring.chess.rules.sampling import UNWANTED, sample_games

_FEWEST_POSITIONS_A_GAME, _FEWEST_GAMES = 10, 1000  # For deciding how many games a bin needs.


class Sample(NamedTuple):
    games: Games  # Also those whose players are in different bins, which count for blunders.
    considered: np.ndarray  # Every ply that the protocol allows, in any of them.
    plies: np.ndarray  # Those for move matching.
    bins: np.ndarray  # Of each of those.

    def without(self, games: np.ndarray) -> "Sample":
        """`games` is true for each game to leave out."""
        return sample_of(self.games.take(np.flatnonzero(~games)))

    def thinned(self, per_bin: int, random: np.random.Generator) -> "Sample":
        order = random.permutation(len(self.plies))
        kept = [order[self.bins[order] == level][:per_bin] for level in np.unique(self.bins)]
        chosen = np.sort(np.concatenate([order[:0], *kept]))
        return self._replace(plies=self.plies[chosen], bins=self.bins[chosen])


def sample_of(games: Games) -> Sample:
    plies = np.arange(len(games.moves))
    considered = plies[is_considered(games, *games.locate(plies))]
    bins = shared_bin(games.headers)[games.locate(considered)[0]]
    return Sample(games, considered, considered[bins > 0], bins[bins > 0])


def read_sample(
    paths: Sequence[Path], per_bin: int, random: np.random.Generator, on_games: Callable[[int], None]
) -> tuple[Sample, Reader]:
    """With enough games for `per_bin` positions in each bin, and usually more."""

    def stratum_of(headers: np.ndarray) -> np.ndarray:
        return np.where(is_bullet(headers) | headers["has_bot"], UNWANTED, shared_bin(headers) // BIN)

    most = max(per_bin // _FEWEST_POSITIONS_A_GAME, _FEWEST_GAMES)
    games, reader = sample_games(paths, most, stratum_of, random, on_games)
    return sample_of(games), reader


def why_empty(sample: Sample) -> str:
    headers = sample.games.headers
    if not len(headers):
        return "every game is bullet, or has a bot in it"
    if np.isnan(headers["ratings"]).any(1).all():
        return "no game has both WhiteElo and BlackElo"
    if not shared_bin(headers).any():
        return f"no game has both players in one {BIN}-point bin of ratings"
    return f"no move in such a game comes after ply {OPENING_PLIES} with {LEAST_SECONDS} seconds on the clock"
