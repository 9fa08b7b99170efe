"""What it takes to play a seat: the `Policy` interface, and the policy that plays at random."""

from typing import NamedTuple, Protocol

import numpy as np


class Choices(NamedTuple):
    """One entry for each decision of a step."""

    action: np.ndarray  # int64
    log_probability: np.ndarray  # float32
    value: np.ndarray  # float32

    @classmethod
    def empty(cls, count: int) -> "Choices":
        return cls(np.zeros(count, np.int64), np.zeros(count, np.float32), np.zeros(count, np.float32))


class Policy(Protocol):
    def act(self, observation: np.ndarray, mask: np.ndarray, rows: np.ndarray, luck: np.ndarray, out: Choices) -> None:
        """Fill the given rows of `out` with legal actions. `luck` has a uniform number in [0, 1) for every row."""


class RandomPolicy:
    def act(self, observation: np.ndarray, mask: np.ndarray, rows: np.ndarray, luck: np.ndarray, out: Choices) -> None:
        legal_so_far = mask[rows].cumsum(axis=1)
        choices = legal_so_far[:, -1]
        out.action[rows] = (legal_so_far > (luck[rows] * choices)[:, None]).argmax(axis=1)
        out.log_probability[rows] = -np.log(choices)
