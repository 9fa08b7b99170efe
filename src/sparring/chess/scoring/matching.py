"""Move matching: how often a model's likeliest move is the one that a person played."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from sparring.chess.model.predictions import Guesses
from sparring.chess.rules.blunders import chances
from sparring.chess.rules.games import Games
from sparring.chess.scoring.sample import Sample
from sparring.measure.scores import Z_95, clustered_mean, clustered_share

Figures = dict[str, Any]
Guesser = Callable[[np.ndarray], Guesses]  # From plies.
_COSTS = (0, 1, 2, 5, 10, 20, 40, 100)  # Points of win probability.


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
