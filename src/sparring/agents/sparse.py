"""Matrix products that skip zeros.

Observations are mostly zeros, and so are activations after a ReLU. On a CPU, adding up the few rows of weights that
matter is several times faster than a dense product. Likewise, few of a large game's actions are legal at once.
"""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from sparring.agents.simd import BITS, nonzero_bits, row_adder
from sparring.core.jit import inlined, vectorised

_ROWS_IN_CACHE = 128
_FEWEST_DENSE_ROWS, _DENSE = 24, 0.08
_add_64, _add_16, _add_1 = map(row_adder, (64, 16, 1))


@inlined
def find_nonzero(values: np.ndarray, places: np.ndarray) -> int:
    """Write their places, and return how many there are."""
    count, whole = np.uint64(0), len(values) // BITS * BITS
    for start in range(0, whole, BITS):
        bits = nonzero_bits(values, start)
        while bits:
            places[count] = start + trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            count += np.uint64(1)
    for index in range(whole, len(values)):
        places[count] = index
        count += np.uint64(values[index] != 0)
    return int(np.int64(count))


@inlined
def _add_listed(values: np.ndarray, weights: np.ndarray, listed: np.ndarray, total: np.ndarray, scale: float) -> None:
    width = len(total)
    for column in range(0, width - 63, 64):
        _add_64(values, weights, listed, total, column, scale)
    for column in range(width // 64 * 64, width - 15, 16):
        _add_16(values, weights, listed, total, column, scale)
    for column in range(width // 16 * 16, width):
        _add_1(values, weights, listed, total, column, scale)


@vectorised
def accumulate(values: np.ndarray, weights: np.ndarray, total: np.ndarray, scale: float, nonzero: np.ndarray) -> None:
    """total += scale * values @ weights. `nonzero` is working memory, longer than `values`."""
    _add_listed(values, weights, nonzero[: find_nonzero(values, nonzero)], total, scale)


@vectorised
def affine(
    inputs: np.ndarray, weights: np.ndarray, bias: np.ndarray, scale: float, out: np.ndarray, nonzero: np.ndarray
) -> None:
    """out = scale * inputs @ weights + bias."""
    for row in range(len(inputs)):
        total = out[row]
        for column in range(len(total)):
            total[column] = bias[column]
        accumulate(inputs[row], weights, total, scale, nonzero)


def weight_gradient(inputs: np.ndarray, upstream: np.ndarray, scale: float) -> np.ndarray:
    """scale * inputs.T @ upstream."""
    features = inputs.shape[1]
    gradient = aligned_zeros(features, upstream.shape[1])
    users = np.empty((features, _ROWS_IN_CACHE + 8), np.uint8)  # Not a power of two, which the cache would suffer from.
    _add_gradient(inputs, upstream, scale, gradient, users, np.empty(features, np.uint32), working_memory(features))
    return gradient


@vectorised
def _add_gradient(
    inputs: np.ndarray,
    upstream: np.ndarray,
    scale: float,
    out: np.ndarray,
    users: np.ndarray,
    counts: np.ndarray,
    nonzero: np.ndarray,
) -> None:
    """For some rows at a time: list those in which each feature is not 0, then add them up."""
    for start in range(0, len(inputs), _ROWS_IN_CACHE):
        rows, slopes = inputs[start : start + _ROWS_IN_CACHE], upstream[start : start + _ROWS_IN_CACHE]
        for feature in range(len(counts)):
            counts[feature] = 0
        for row in range(len(rows)):
            for feature in nonzero[: find_nonzero(rows[row], nonzero)]:
                users[feature, counts[feature]] = row
                counts[feature] += 1
        for feature in range(len(counts)):
            if counts[feature]:
                _add_listed(rows[:, feature], slopes, users[feature][: counts[feature]], out[feature], scale)


@vectorised
def dot(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return float(total)


@vectorised
def chosen_outputs(
    features: np.ndarray, weights: np.ndarray, bias: np.ndarray, options: np.ndarray, out: np.ndarray
) -> None:
    """The columns `options` of features @ weights.T + bias. Negative options are skipped."""
    for row in range(len(options)):
        for column in range(options.shape[1]):
            option = options[row, column]
            if option >= 0:
                out[row, column] = dot(features[row], weights[option]) + bias[option]


@vectorised
def chosen_gradients(
    features: np.ndarray,
    weights: np.ndarray,
    options: np.ndarray,
    upstream: np.ndarray,
    to_features: np.ndarray,
    to_weights: np.ndarray,
    to_bias: np.ndarray,
) -> None:
    for row in range(len(options)):
        for column in range(options.shape[1]):
            option, slope = options[row, column], upstream[row, column]
            if option >= 0:
                to_bias[option] += slope
                _add_times(to_features[row], slope, weights[option])
                _add_times(to_weights[option], slope, features[row])


@vectorised
def _add_times(total: np.ndarray, factor: float, values: np.ndarray) -> None:
    for index in range(len(total)):
        total[index] += factor * values[index]


def is_dense(inputs: np.ndarray) -> bool:
    """Whether a plain product would be faster. That takes a batch large enough to reuse each weight from the cache."""
    return len(inputs) >= _FEWEST_DENSE_ROWS and inputs.dtype == np.float32 and bool((inputs[:8] != 0).mean() > _DENSE)


def aligned_zeros(*shape: int) -> np.ndarray:
    """float32 that starts on a cache line. Vector loads that straddle two lines cost double."""
    size = math.prod(shape)
    spare = np.zeros(size + 16, np.float32)
    start = -spare.__array_interface__["data"][0] % 64 // spare.itemsize
    return spare[start : start + size].reshape(shape)


def working_memory(length: int) -> np.ndarray:
    return np.empty(length + 1, np.uint32)
