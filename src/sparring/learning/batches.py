"""Cut experience into batches: single rows, or short sequences for an LSTM and for V-trace."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.agents.architecture import Architecture
from sparring.core.jit import kernel
from sparring.models.protocol import Inputs

ROWS_AT_ONCE = 2048  # Where no gradient is taken.
_MANY_ACTIONS = 128  # Beyond this, only the legal ones get logits on a CPU.
_FLOOR = 0.25  # Of the mean size. It bounds the weights.


class Batch(NamedTuple):
    inputs: Inputs
    action: Tensor

    def head(self, count: int, memory: Tensor | None) -> "Batch":
        """The first rows; or the first sequences, which then begin with `memory`."""
        inputs = self.inputs
        lengths = None if inputs.lengths is None else inputs.lengths[:count]
        rows = slice(count if lengths is None else int(lengths.sum()))
        condition, options = (None if part is None else part[rows] for part in (inputs.condition, inputs.options))
        return Batch(
            Inputs(inputs.observation[rows], inputs.mask[rows], condition, memory, lengths, options), self.action[rows]
        )


def moved_to(device: torch.device, arrays: Iterable[np.ndarray]) -> list[Tensor]:
    """On a CPU nothing is copied."""
    return [torch.from_numpy(array).to(device) for array in arrays]


def gather(column: Tensor, rows: Tensor) -> Tensor:
    return column.index_select(0, rows)


def make_batch(architecture: Architecture, columns: Iterable[Tensor], rows: Tensor) -> Batch:
    """The columns are observations, masks, actions and conditions."""
    observation, mask, action, condition = (gather(column, rows) for column in columns)
    has_one_plain_head = len(architecture.heads) == 1 and not (architecture.encoders or architecture.action)
    if has_one_plain_head and architecture.actions > _MANY_ACTIONS and mask.is_cpu:
        options = torch.from_numpy(_legal_options(mask.numpy()))
        return Batch(Inputs(observation, options >= 0, condition, options=options), action)
    return Batch(Inputs(observation, mask, condition), action)


def _legal_options(mask: np.ndarray) -> np.ndarray:
    """[rows, most legal]: each row's legal actions, then -1."""
    rows, actions = np.divmod(np.flatnonzero(mask), mask.shape[1])
    counts = np.bincount(rows, minlength=len(mask))
    listed = np.full((len(mask), max(1, counts.max())), -1)
    listed[rows, np.arange(len(rows)) - (counts.cumsum() - counts)[rows]] = actions
    return listed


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


def chances_of_keeping(advantage: Tensor, share: float) -> Tensor:
    """In proportion to the size of each advantage, up to 1, with a mean of about `share`.

    Decisions that turned out as expected move the policy little, and cost as much as the others. Keeping only the
    largest advantages would bias the value. So each is kept by chance, and weighs more the less likely that was.
    """
    size = advantage.abs()
    chance = size + _FLOOR * size.mean() + 1e-9
    chance = chance * (share / chance.mean())
    for _ in range(2):  # What is cut off at 1 goes to the others.
        chance = chance * (share / chance.clamp(max=1).mean())
    return chance.clamp(max=1)
