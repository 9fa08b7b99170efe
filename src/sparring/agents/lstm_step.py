"""One step of torch's LSTM for one seat, as a kernel."""

import numpy as np

from sparring.agents.sparse import accumulate
from sparring.core.jit import inlined, vectorised

_SATURATED = np.float32(9)


@inlined
def tanh(x: float) -> float:
    """Thirteen terms of Lambert's continued fraction, exact to float32. Unlike the library's, it vectorises."""
    bounded = min(max(np.float32(x), -_SATURATED), _SATURATED)
    square, above, below = bounded * bounded, np.float32(25), np.float32(1)
    for term in (23, 21, 19, 17, 15, 13, 11, 9, 7, 5, 3, 1):
        above, below = np.float32(term) * above + square * below, above
    return bounded * below / above  # type: ignore[return-value]


@inlined
def sigmoid(x: float) -> float:
    return np.float32(0.5) * tanh(np.float32(0.5) * x) + np.float32(0.5)  # type: ignore[arg-type]


@vectorised
def remember(
    features: np.ndarray,
    state: np.ndarray,
    weights: np.ndarray,
    recall: np.ndarray,
    gates: np.ndarray,
    nonzero: np.ndarray,
) -> None:
    """Update `state`, which is h then c, and add what it recalls to the features.

    `weights` has a row for each feature, then for each of h, then the bias. The last two are working memory.
    """
    size, width = len(recall), len(features)
    output, cell, total = state[:size], state[size : 2 * size], gates[: 4 * size]
    for column in range(4 * size):
        total[column] = weights[-1, column]
    accumulate(features, weights[:width], total, 1.0, nonzero)
    accumulate(output, weights[width:], total, 1.0, nonzero)
    admit, keep, new, show = total[:size], total[size : 2 * size], total[2 * size : 3 * size], total[3 * size :]
    for unit in range(size):
        cell[unit] = sigmoid(keep[unit]) * cell[unit] + sigmoid(admit[unit]) * tanh(new[unit])
    for unit in range(size):
        output[unit] = sigmoid(show[unit]) * tanh(cell[unit])
    accumulate(output, recall, features, 1.0, nonzero)
