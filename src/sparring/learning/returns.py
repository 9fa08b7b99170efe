"""Advantages and value targets, with the discount and the traces in game seconds.

A step of t seconds has gamma = exp(-t / horizon) and lambda = exp(-t / trace). So decisions made at one instant are not
discounted against each other, however many there are. Results are 0 in rows that only lend their value.
"""

from typing import NamedTuple

import numpy as np

from sparring.core.jit import kernel


class Steps(NamedTuple):
    """All are [rows]."""

    error: np.ndarray  # r + gamma V' - V
    discount: np.ndarray
    elapsed: np.ndarray
    successor: np.ndarray  # The same seat's next row, or negative for a row that only lends its value.


def steps_between(
    reward_so_far: np.ndarray, value: np.ndarray, seconds: np.ndarray, successor: np.ndarray, horizon: float | None
) -> Steps:
    """With no horizon there is no discount."""
    linked = successor >= 0
    elapsed = np.where(linked, seconds[successor] - seconds, 0)
    discount = np.exp(-elapsed / (horizon or np.inf))
    error = np.where(linked, reward_so_far[successor] - reward_so_far + discount * value[successor] - value, 0)
    return Steps(error, discount, elapsed, successor)


def lambda_advantages(steps: Steps, trace: float) -> np.ndarray:
    """GAE (Schulman et al. 2016, Eq. 16). With the value added, it is the TD(lambda) return."""
    return _accumulated(steps.error, steps.discount * np.exp(-steps.elapsed / trace), steps.successor)


def vtrace_advantages(steps: Steps, log_ratio: np.ndarray, trace: float) -> np.ndarray:
    """rho (r + gamma v' - V), with rho = min(1, pi / mu) and traces of lambda rho (Espeholt et al. 2018, 4.1 and 4.2).

    As in the authors' code, v' is mixed with V' by lambda too, which makes this v - V.
    """
    rho = _truncated(log_ratio)
    return _accumulated(rho * steps.error, rho * steps.discount * np.exp(-steps.elapsed / trace), steps.successor)


def upgo_advantages(steps: Steps, log_ratio: np.ndarray) -> np.ndarray:
    """rho (U - V), where U follows the game for as long as the next step does at least as well as was expected."""
    goes_on = steps.error[steps.successor] >= 0
    return _truncated(log_ratio) * _accumulated(steps.error, steps.discount * goes_on, steps.successor)


def _truncated(log_ratio: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(log_ratio, 0))


def _accumulated(error: np.ndarray, carried: np.ndarray, successor: np.ndarray) -> np.ndarray:
    total = error.astype(np.float32)
    _carry_back(total, carried.astype(np.float32), successor)
    return total


@kernel
def _carry_back(total: np.ndarray, carried: np.ndarray, successor: np.ndarray) -> None:
    for row in range(len(total) - 1, -1, -1):
        if successor[row] >= 0:
            total[row] += carried[row] * total[successor[row]]
