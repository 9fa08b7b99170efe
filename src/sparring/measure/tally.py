"""Games summed up, in a size that does not grow with their number."""

import operator
from typing import NamedTuple

import numpy as np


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
