"""Results summed up: counts of wins, draws and losses, and a mean score with its interval."""

import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Z_95 = 1.959964


class Tally(NamedTuple):
    """From one player's side."""

    games: int
    points: float
    squares: float  # The sum of (score - 0.5) squared.
    wins: int
    losses: int
    cut_off: int
    events: np.ndarray  # [events, 3]: sums of its own counts, of the opponent's, and of their squared difference.

    @classmethod
    def of(cls, scores: np.ndarray, cut_off: int = 0, counts: np.ndarray | None = None) -> "Tally":
        """`counts` is [games, 2, events], the player's side first."""
        own, other = np.zeros((2, 0, 0)) if counts is None else counts.astype(float).swapaxes(0, 1)
        events = np.stack([own.sum(0), other.sum(0), ((own - other) ** 2).sum(0)], axis=1)
        points, squares = float(scores.sum()), float(((scores - 0.5) ** 2).sum())
        return cls(len(scores), points, squares, int((scores > 0.5).sum()), int((scores < 0.5).sum()), cut_off, events)

    @property
    def draws(self) -> int:
        return self.games - self.wins - self.losses

    def plus(self, other: "Tally") -> "Tally":
        return Tally(*map(operator.add, self, other))


class Score(NamedTuple):
    score: float
    interval: tuple[float, float]
    games: int

    @property
    def margin(self) -> float:
        return (self.interval[1] - self.interval[0]) / 2


def wilson_interval(mean: float, games: float, z: float = Z_95, variance: float | None = None) -> tuple[float, float]:
    """Wilson's score interval. Without a measured variance it takes a coin's, which no score in [0, 1] exceeds."""
    variance = max(mean * (1 - mean), 0.0) if variance is None else variance
    centre = (mean + z * z / (2 * games)) / (1 + z * z / games)
    half = z / (games + z * z) * (games * variance + z * z / 4) ** 0.5
    return max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half))


def summarise(scores: Sequence[float], fingerprints: Sequence[int] | None = None) -> Score:
    """With a 95% interval. Given fingerprints, repeats of one game add no evidence: the sample size is Kish's."""
    mean = float(np.mean(scores))
    if fingerprints is None:
        return Score(mean, wilson_interval(mean, len(scores), variance=float(np.var(scores))), len(scores))
    _, repeats = np.unique(np.array(fingerprints, np.uint64), return_counts=True)
    return Score(mean, wilson_interval(mean, float(repeats.sum() ** 2 / (repeats**2).sum())), len(scores))


def clustered_mean(values: np.ndarray, clusters: np.ndarray) -> tuple[float, float]:
    """The mean and its standard error, where values of one cluster (a game's moves) are not independent."""
    mean = float(np.mean(values))
    sums = np.bincount(np.unique(clusters, return_inverse=True)[1], values - mean)
    return mean, float(np.sqrt((sums**2).sum() * len(sums) / max(len(sums) - 1, 1)) / len(values))


def cluster_sums(hits: np.ndarray, clusters: np.ndarray) -> list[float]:
    """All that `share_of` needs. The sums of separate clusters add up."""
    numbers = np.unique(clusters, return_inverse=True)[1]
    own, sizes = np.bincount(numbers, hits).astype(float), np.bincount(numbers).astype(float)
    return list(map(float, [len(sizes), own.sum(), sizes.sum(), own.dot(own), own.dot(sizes), sizes.dot(sizes)]))


def share_of(sums: Sequence[float]) -> tuple[float, tuple[float, float]]:
    """With Wilson's interval for as many independent trials as would give the same error."""
    clusters, hits, size, hits_squared, products, sizes_squared = map(float, sums)
    share = hits / size
    variance = (hits_squared - 2 * share * products + share**2 * sizes_squared) / size**2
    variance *= clusters / max(clusters - 1, 1)
    trials = share * (1 - share) / variance if variance > 1e-14 else clusters
    return share, wilson_interval(share, min(trials, size))


def clustered_share(hits: np.ndarray, clusters: np.ndarray) -> tuple[float, tuple[float, float]]:
    return share_of(cluster_sums(hits, clusters))


class Matching(NamedTuple):
    """The share of held-out decisions that are the imitating network's likeliest."""

    accuracy: float
    interval: tuple[float, float]
    decisions: int
