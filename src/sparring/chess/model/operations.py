"""The operations that the network is written in, on NumPy arrays. Predicting therefore needs no torch."""

from typing import Any, NamedTuple

import numpy as np

from sparring.chess.rules.bags import Bags, add_rows
from sparring.core.jit import vectorised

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
        _normalise(rows, normal := np.empty_like(rows))
        return normal

    def gated(self, gate: Array, value: Array, bias: Array, owners: np.ndarray) -> Array:
        """The value times the ReLU of the gate, to which its owner's bias is added. May overwrite the gate."""
        _gate(gate, value, bias, owners)
        return gate

    def modulated(self, rows: Array, scale: Array, bias: Array, owners: np.ndarray) -> Array:
        """Each row times its owner's scale, plus its owner's bias. May overwrite the rows."""
        _modulate(rows, scale, bias, owners)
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


@vectorised
def _normalise(rows: np.ndarray, out: np.ndarray) -> None:
    for index in range(len(rows)):
        row, normal, total, squares = rows[index], out[index], np.float32(0), np.float32(0)
        for column in range(len(row)):
            total += row[column]
        mean = total / np.float32(len(row))
        for column in range(len(row)):
            squares += (row[column] - mean) * (row[column] - mean)
        scale = np.float32((squares / len(row) + 1e-5) ** -0.5)
        for column in range(len(row)):
            normal[column] = (row[column] - mean) * scale


@vectorised
def _gate(gates: np.ndarray, values: np.ndarray, biases: np.ndarray, owners: np.ndarray) -> None:
    for index in range(len(gates)):
        gate, value, bias = gates[index], values[index], biases[owners[index]]
        for column in range(len(gate)):
            gate[column] = max(gate[column] + bias[column], np.float32(0)) * value[column]


@vectorised
def _modulate(rows: np.ndarray, scales: np.ndarray, biases: np.ndarray, owners: np.ndarray) -> None:
    for index in range(len(rows)):
        row, scale, bias = rows[index], scales[owners[index]], biases[owners[index]]
        for column in range(len(row)):
            row[column] = row[column] * scale[column] + bias[column]
