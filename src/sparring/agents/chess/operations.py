"""The operations that the network is written in, on NumPy arrays. Predicting therefore needs no torch."""

from typing import Any, NamedTuple

import numpy as np

from sparring.games.chess.bags import Bags, add_rows

Array = Any  # NumPy's, or torch's.


class Groups(NamedTuple):
    """Consecutive rows that belong to one position. No group is empty."""

    owners: np.ndarray
    starts: np.ndarray


class Operations:
    def array(self, values: np.ndarray) -> Array:
        return values

    def numpy(self, values: Array) -> np.ndarray:
        """No gradient flows through the result."""
        return values

    def embed(self, table: Array, bags: Bags) -> Array:
        sums = np.zeros((len(bags.starts) - 1, table.shape[1]), np.float32)
        add_rows(table, bags, sums)
        return sums

    def relu(self, values: Array) -> Array:
        """May overwrite its argument."""
        return np.maximum(values, 0, out=values)

    def exp(self, values: Array) -> Array:
        return np.exp(values)

    def log(self, values: Array) -> Array:
        return np.log(values)

    def normalise(self, rows: Array) -> Array:
        rows = rows - (rows @ np.full(rows.shape[1], 1 / rows.shape[1], np.float32))[:, None]
        rows *= (np.einsum("ij,ij->i", rows, rows)[:, None] / rows.shape[1] + 1e-5) ** -0.5
        return rows

    def take(self, rows: Array, index: np.ndarray) -> Array:
        return rows.take(index, axis=0)

    def add_at(self, rows: Array, index: np.ndarray, added: Array) -> Array:
        rows = rows.copy()
        rows[index] += added
        return rows

    def total(self, rows: Array, groups: Groups) -> Array:
        if rows.ndim == 1:
            return np.add.reduceat(rows, groups.starts[:-1])
        return self.embed(rows, Bags(np.arange(len(rows), dtype=np.int32), groups.starts.astype(np.int32)))

    def log_softmax(self, logits: Array, groups: Groups) -> Array:
        logits = logits - self.array(np.maximum.reduceat(self.numpy(logits), groups.starts[:-1])[groups.owners])
        return logits - self.take(self.log(self.total(self.exp(logits), groups)), groups.owners)
