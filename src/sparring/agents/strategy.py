"""AlphaStar's strategy statistic z: the order of the first things built, and the set of things made.

A z is a row of int8: a flag for each of its two parts, the order as kinds counted from 1, then a flag for each kind
that was made. A row of zeros asks for nothing.
"""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

_HAS_ORDER, _HAS_MADE, _ORDER = range(3)


class StrategyShape(BaseModel, frozen=True, extra="forbid"):
    events: tuple[str, ...] = Field(min_length=1, max_length=100)  # One for each kind of thing.
    length: int = Field(ge=1, le=100)

    @property
    def size(self) -> int:
        return _ORDER + self.length + len(self.events)

    @property
    def condition_size(self) -> int:
        return 3 + (self.length + 3) * len(self.events)

    def columns(self, events: Sequence[str]) -> list[int]:
        """Where the kinds are among a game's events."""
        return [events.index(event) for event in self.events]

    def of_order(self, built: Sequence[int]) -> np.ndarray:
        """The z of a game in which these kinds, counted from 0, were built in this order."""
        z, first = np.zeros(self.size, np.int8), np.array(built[: self.length], int)
        z[:_ORDER], z[_ORDER : _ORDER + len(first)] = 1, first + 1
        z[_ORDER + self.length + np.array(built, int)] = 1
        return z

    def order(self, z: np.ndarray) -> list[int]:
        return [kind - 1 for kind in z[_ORDER : _ORDER + self.length].tolist() if kind]

    def masked(self, z: np.ndarray, keep_order: np.ndarray, keep_made: np.ndarray) -> np.ndarray:
        """z [rows, size] with either part blanked."""
        kept = np.stack([keep_order, keep_made], axis=1)
        return z * np.hstack([kept, kept.repeat([self.length, len(self.events)], axis=1)])

    def condition(self, z: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The network's input [rows, condition_size], given what has been built so far [rows, kinds].

        Beside z itself it says what comes next and what is still missing, so that following z needs no memory.
        """
        kinds, rows = len(self.events), np.arange(len(z))
        order, made = z[:, _ORDER : _ORDER + self.length], z[:, _ORDER + self.length :]
        position = counts.sum(axis=1).astype(int)
        upcoming = np.where(position < self.length, order[rows, np.minimum(position, self.length - 1)], 0)
        listed = (order[:, :, None] == np.arange(1, kinds + 1)).reshape(len(z), self.length * kinds)
        due = (upcoming[:, None] == np.arange(kinds + 1)) * z[:, [_HAS_ORDER]]
        return np.hstack([z[:, :_ORDER], listed, made, due, made * (counts == 0)], dtype=np.float32)

    def distances(self, z: np.ndarray, built: Sequence[int]) -> tuple[int, int]:
        """The edit distance of the order, and the Hamming distance of the set. A blank part is at distance 0."""
        wanted = self.order(z)
        # An order that ends early says that nothing else was built.
        in_order = edit_distance(built[: self.length], wanted) * int(z[_HAS_ORDER])
        return in_order, int((self.of_order(built) != z)[_ORDER + self.length :].sum()) * int(z[_HAS_MADE])


def order_built(counts: np.ndarray) -> list[int]:
    """The kinds in the order that running counts [rows, kinds] rose in."""
    rises = np.diff(counts, axis=0, prepend=0).round().astype(int).clip(0)
    rows, kinds = np.nonzero(rises)
    return kinds.repeat(rises[rows, kinds]).tolist()


def edit_distance(first: Sequence[int], second: Sequence[int]) -> int:
    costs = list(range(len(second) + 1))
    for done, item in enumerate(first, 1):
        above, costs = costs, [done]
        for column, other in enumerate(second):
            costs.append(min(above[column] + (item != other), above[column + 1] + 1, costs[-1] + 1))
    return costs[-1]
