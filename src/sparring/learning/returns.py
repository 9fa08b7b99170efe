"""Advantages and value targets, with the discount and the traces in game seconds. They stay on the inputs' device.

A step of t seconds has gamma = exp(-t / horizon) and lambda = exp(-t / trace). So decisions made at one instant are not
discounted against each other, however many there are. Results are 0 in rows that only lend their value.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.core.jit import kernel


class Steps(NamedTuple):
    """All are [rows]."""

    error: Tensor  # r + gamma V' - V
    discount: Tensor  # 0 where there is no next row.
    elapsed: Tensor
    successor: Tensor  # The same seat's next row, or 0 for a row that only lends its value.


def steps_between(
    reward_so_far: Tensor, value: Tensor, seconds: Tensor, successor: Tensor, horizon: float | None
) -> Steps:
    """`successor` is negative where there is none. With no horizon there is no discount."""
    linked, successor = successor >= 0, successor.clamp(min=0)
    elapsed = (seconds[successor] - seconds) * linked
    discount = (-elapsed / (horizon or math.inf)).exp() * linked
    error = (reward_so_far[successor] - reward_so_far + discount * value[successor] - value) * linked
    return Steps(error, discount, elapsed, successor)


def lambda_advantages(steps: Steps, trace: float) -> Tensor:
    """GAE (Schulman et al. 2016, Eq. 16). With the value added, it is the TD(lambda) return."""
    return _accumulated(steps.error, steps.discount * (-steps.elapsed / trace).exp(), steps.successor)


def vtrace_advantages(steps: Steps, log_ratio: Tensor, trace: float) -> Tensor:
    """rho (r + gamma v' - V), with rho = min(1, pi / mu) and traces of lambda rho (Espeholt et al. 2018, 4.1 and 4.2).

    As in the authors' code, v' is mixed with V' by lambda too, which makes this v - V.
    """
    rho = _truncated(log_ratio)
    return _accumulated(rho * steps.error, rho * steps.discount * (-steps.elapsed / trace).exp(), steps.successor)


def upgo_advantages(steps: Steps, log_ratio: Tensor) -> Tensor:
    """rho (U - V), where U follows the game for as long as the next step does at least as well as was expected."""
    goes_on = steps.error[steps.successor] >= 0
    return _truncated(log_ratio) * _accumulated(steps.error, steps.discount * goes_on, steps.successor)


def _truncated(log_ratio: Tensor) -> Tensor:
    return log_ratio.clamp(max=0).exp()


def _accumulated(error: Tensor, carried: Tensor, successor: Tensor) -> Tensor:
    """total = error + carried * total[successor], for every row."""
    if not error.is_cpu:
        return _accumulated_by_doubling(error, carried, successor)
    total = error.to(torch.float32, copy=True)
    _carry_back(total.numpy(), carried.float().numpy(), successor.numpy())
    return total


def _accumulated_by_doubling(total: Tensor, carried: Tensor, successor: Tensor) -> Tensor:
    """For a GPU, which cannot go row by row: each pass doubles the length of play that every row has summed."""
    for _ in range(len(total).bit_length()):
        total, carried = total + carried * total[successor], carried * carried[successor]
        successor = successor[successor]
    return total


@kernel
def _carry_back(total: np.ndarray, carried: np.ndarray, successor: np.ndarray) -> None:
    for row in range(len(total) - 1, -1, -1):
        total[row] += carried[row] * total[successor[row]]
