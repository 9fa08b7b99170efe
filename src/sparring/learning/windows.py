"""Cut linked rows into short sequences, for an LSTM and for returns that are worked out afresh in each batch."""

from typing import NamedTuple

import numpy as np

from sparring.core.jit import kernel


class Windows(NamedTuple):
    rows: np.ndarray  # Window after window.
    lengths: np.ndarray

    def take(self, chosen: np.ndarray) -> "Windows":
        lengths = self.lengths[chosen]
        starts = (self.lengths.cumsum() - self.lengths)[chosen]
        return Windows(
            self.rows[(starts - lengths.cumsum() + lengths).repeat(lengths) + np.arange(lengths.sum())], lengths
        )

    def split(self, parts: int) -> list["Windows"]:
        lengths = np.array_split(self.lengths, parts)
        rows = np.split(self.rows, np.cumsum([part.sum() for part in lengths[:-1]], dtype=int))
        return list(map(Windows, rows, lengths))

    @property
    def firsts(self) -> np.ndarray:
        return self.rows[self.lengths.cumsum() - self.lengths]

    @property
    def successor(self) -> np.ndarray:
        """As positions in `rows`; -1 at the end of a window."""
        following = np.arange(1, len(self.rows) + 1)
        following[self.lengths.cumsum() - 1] = -1
        return following


def cut_windows(successor: np.ndarray, length: int) -> Windows:
    """Each row with a successor is in one window of at most `length`. One more row ends it, to lend its value."""
    rows, lengths = np.empty(2 * len(successor), np.int64), np.empty(len(successor), np.int64)
    used, count = _cut(successor, length, np.zeros(len(successor), bool), rows, lengths)
    return Windows(rows[:used], lengths[:count])


@kernel
def _cut(
    successor: np.ndarray, length: int, taken: np.ndarray, rows: np.ndarray, lengths: np.ndarray
) -> tuple[int, int]:
    used = count = 0
    for first in range(len(successor)):
        if taken[first] or successor[first] < 0:
            continue
        row, start = first, used
        while successor[row] >= 0 and used - start < length:
            rows[used], taken[row] = row, True
            row, used = successor[row], used + 1
        rows[used], used = row, used + 1
        lengths[count], count = used - start, count + 1
    return used, count
