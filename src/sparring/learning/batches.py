"""Rows of columns as a network's inputs. The columns are already on the network's device."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.agents.architecture import Architecture
from sparring.core.heads import first_options
from sparring.models.network import Inputs

_MANY_ACTIONS = 128  # Beyond this, only the legal ones get logits on a CPU.


class Batch(NamedTuple):
    inputs: Inputs
    chosen: Tensor  # [N, heads]: where the choices that were made are, among the network's outputs.

    def head(self, share: float) -> Inputs:
        """About this share of the rows, from the start and in whole sequences, with no memory."""
        inputs, lengths = self.inputs, self.inputs.lengths
        if lengths is not None:
            lengths = lengths[: math.ceil(share * len(lengths))]
        rows = slice(math.ceil(share * len(self.chosen)) if lengths is None else int(lengths.sum()))
        condition, options = (None if part is None else part[rows] for part in (inputs.condition, inputs.options))
        return Inputs(inputs.observation[rows], inputs.mask[rows], condition, None, lengths, options)


def moved_to(device: torch.device, arrays: Iterable[np.ndarray]) -> list[Tensor]:
    """On a CPU nothing is copied."""
    return [torch.from_numpy(array).to(device) for array in arrays]


def gather(column: Tensor, rows: Tensor) -> Tensor:
    return column.index_select(0, rows)


def make_batch(architecture: Architecture, columns: Iterable[Tensor], rows: Tensor) -> Batch:
    """The columns are observations, masks, actions and conditions."""
    observation, mask, chosen, condition = (gather(column, rows) for column in columns)
    options = None
    if len(architecture.heads) > 1:
        chosen = chosen + chosen.new_tensor(first_options(architecture.heads))
    elif architecture.actions > _MANY_ACTIONS and mask.is_cpu:
        options = torch.from_numpy(_legal_options(mask.numpy()))
        chosen, mask = (options == chosen).byte().argmax(1, keepdim=True), options >= 0
    return Batch(Inputs(observation, mask, condition, options=options), chosen)


def _legal_options(mask: np.ndarray) -> np.ndarray:
    """[rows, most legal]: each row's legal actions, then -1."""
    rows, actions = np.divmod(np.flatnonzero(mask), mask.shape[1])
    counts = np.bincount(rows, minlength=len(mask))
    listed = np.full((len(mask), max(1, counts.max())), -1)
    listed[rows, np.arange(len(rows)) - (counts.cumsum() - counts)[rows]] = actions
    return listed
