"""Rows of columns as a network's inputs. The columns are already on the network's device."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.agents.architecture import Architecture
from sparring.models.protocol import Inputs

ROWS_AT_ONCE = 2048  # Where no gradient is taken.
_MANY_ACTIONS = 128  # Beyond this, only the legal ones get logits on a CPU.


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
