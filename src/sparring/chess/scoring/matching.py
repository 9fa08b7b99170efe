"""Move matching: choose positions, and count how often a model's likeliest move is the one that was played."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparring.chess.model.predictions import Guesses
from sparring.chess.rules.blunders import chances
from sparring.chess.rules.games import Games, is_bullet
from sparring.chess.rules.pgn import UNWANTED, Reader, sample_games
from sparring.chess.rules.protocol import BIN, LEAST_SECONDS, OPENING_PLIES, is_considered, shared_bin
from sparring.measure.scores import Z_95, clustered_mean, clustered_share

_FEWEST_POSITIONS_A_GAME, _FEWEST_GAMES = 10, 1000  # For deciding how many games a bin needs.
Figures = dict[str, Any]
Guesser = Callable[[np.ndarray], Guesses]  # From plies.
_COSTS = (0, 1, 2, 5, 10, 20, 40, 100)  # Points of win probability.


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


def matching(games: Games, plies: np.ndarray, guesses: Guesses) -> Figures:
    if not len(plies):
        return {"positions": 0, "accuracy": None, "interval": None, "nll": None, "nll_interval": None}
    game = games.locate(plies)[0]
    accuracy, interval = clustered_share(guesses.likeliest == games.moves[plies], game)
    nll, error = clustered_mean(guesses.surprise, game)
    figures: Figures = {"positions": len(plies), "accuracy": accuracy, "interval": interval}
    if np.isnan(nll):
        return figures | {"nll": None, "nll_interval": None}
    return figures | {"nll": nll, "nll_interval": (nll - Z_95 * error, nll + Z_95 * error) if error > 1e-9 else None}


def _by_group(sample: Sample, guesses: Guesses, groups: dict[str, np.ndarray]) -> dict[str, Figures]:
    return {
        name: matching(sample.games, sample.plies[rows], Guesses(*(column[rows] for column in guesses)))
        for name, rows in groups.items()
        if rows.any()
    }


def by_bin(sample: Sample, guesses: Guesses) -> dict[str, Figures]:
    return _by_group(sample, guesses, {str(level): sample.bins == level for level in np.unique(sample.bins)})


def by_quality(sample: Sample, guesses: Guesses) -> dict[str, Figures]:
    """By what the move played cost. One that seems to gain cost nothing."""
    before, after = chances(sample.games, *sample.games.locate(sample.plies))
    cost = np.maximum(100 * (before - after), 0)
    groups = {f"{low}-{high}": (low <= cost) & (cost < high) for low, high in itertools.pairwise(_COSTS)}
    return _by_group(sample, guesses, groups)


def summary(name: str, sample: Sample, guesses: Guesses) -> Figures:
    parts = {"bins": by_bin(sample, guesses), "by_quality": by_quality(sample, guesses)}
    return {"name": name} | matching(sample.games, sample.plies, guesses) | parts
