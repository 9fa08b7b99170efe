"""Generalised advantage estimation (Schulman et al. 2016, Eq. 16), with the discount and the trace in game seconds."""

import numpy as np

from sparring.jit import kernel


def advantages(
    reward_so_far: np.ndarray,
    value: np.ndarray,
    seconds: np.ndarray,
    successor: np.ndarray,
    *,
    horizon_seconds: float,
    trace_seconds: float,
) -> np.ndarray:
    """All are [rows]; `successor` is the same seat's next row, or negative for a row that only lends its value.

    A step of t seconds has gamma = exp(-t / horizon_seconds) and lambda = exp(-t / trace_seconds). So decisions made at
    one instant are not discounted against each other, however many there are.
    """
    out = np.zeros(len(value), np.float32)
    _fill(reward_so_far, value, seconds, successor, float(horizon_seconds), float(trace_seconds), out)
    return out


@kernel
def _fill(
    reward_so_far: np.ndarray,
    value: np.ndarray,
    seconds: np.ndarray,
    successor: np.ndarray,
    horizon: float,
    trace: float,
    out: np.ndarray,
) -> None:
    for row in range(len(out) - 1, -1, -1):
        later = successor[row]
        if later >= 0:
            elapsed = seconds[later] - seconds[row]
            ahead = value[later] + np.exp(-elapsed / trace) * out[later]
            out[row] = reward_so_far[later] - reward_so_far[row] + np.exp(-elapsed / horizon) * ahead - value[row]
