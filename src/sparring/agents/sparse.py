"""Matrix products that skip zeros.

Observations are mostly zeros, and so are activations after a ReLU. On a CPU, adding up the few rows of weights that
matter is several times faster than a dense product. Likewise, few of a large game's actions are legal at once.
"""

import math

import numpy as np

from sparring.core.jit import vectorised

_ROWS_IN_CACHE = 256
_FEWEST_DENSE_ROWS, _DENSE = 24, 0.08


@vectorised
def accumulate(values: np.ndarray, weights: np.ndarray, total: np.ndarray, scale: float, nonzero: np.ndarray) -> None:
    """total += scale * values @ weights. `nonzero` is working memory, longer than `values`."""
    count = np.uint64(0)
    for index in range(len(values)):
        nonzero[count] = index
        count += np.uint64(values[index] != 0)
    whole = np.int64(count) // 4 * 4
    factor = np.float32(scale)
    for at in range(0, whole, 4):
        i, j, k, m = nonzero[at], nonzero[at + 1], nonzero[at + 2], nonzero[at + 3]
        a, b = factor * np.float32(values[i]), factor * np.float32(values[j])
        c, d = factor * np.float32(values[k]), factor * np.float32(values[m])
        first, second, third, fourth = weights[i], weights[j], weights[k], weights[m]
        for column in range(len(total)):
            total[column] += a * first[column] + b * second[column] + c * third[column] + d * fourth[column]
    for at in range(whole, np.int64(count)):
        a, first = factor * np.float32(values[nonzero[at]]), weights[nonzero[at]]
        for column in range(len(total)):
            total[column] += a * first[column]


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


@vectorised
def weight_gradient(
    inputs: np.ndarray, upstream: np.ndarray, scale: float, out: np.ndarray, nonzero: np.ndarray
) -> None:
    """out += scale * inputs.T @ upstream."""
    for start in range(0, len(inputs), _ROWS_IN_CACHE):
        stop = start + _ROWS_IN_CACHE
        for feature in range(len(out)):
            accumulate(inputs[start:stop, feature], upstream[start:stop], out[feature], scale, nonzero)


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
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + size].reshape(shape)


def working_memory(*lengths: int) -> np.ndarray:
    return np.empty(max(_ROWS_IN_CACHE, *lengths) + 1, np.uint32)
