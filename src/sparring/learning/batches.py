"""Rows of arrays as a network's inputs."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.agents.architecture import Architecture
from sparring.core.heads import first_options
from sparring.models.network import Inputs

_MANY_ACTIONS = 128  # Beyond this, only the legal ones get logits.


class Batch(NamedTuple):
    inputs: Inputs
    chosen: Tensor  # [N, heads]: where the choices that were made are, among the network's outputs.

    def head(self, share: float) -> Inputs:
        """About this share of the rows, from the start and in whole sequences, with no memory."""
        inputs, lengths = self.inputs, self.inputs.lengths
        if lengths is not None:
            lengths = lengths[: int(np.ceil(share * len(lengths)))]
        rows = slice(int(np.ceil(share * len(self.chosen)) if lengths is None else lengths.sum()))
        condition, options = (None if part is None else part[rows] for part in (inputs.condition, inputs.options))
        return Inputs(inputs.observation[rows], inputs.mask[rows], condition, None, lengths, options)


def gather(column: np.ndarray, rows: np.ndarray, device: torch.device) -> Tensor:
    return torch.from_numpy(column.take(rows, axis=0)).to(device)


def make_batch(
    architecture: Architecture,
    columns: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    rows: np.ndarray,
    device: torch.device,
) -> Batch:
    """The columns are observations, masks, actions and conditions."""
    observation, mask, action, condition = (column.take(rows, axis=0) for column in columns)
    chosen, options = action + first_options(architecture.heads), None
    if len(architecture.heads) == 1 and architecture.actions > _MANY_ACTIONS:
        listed = _legal_options(mask)
        chosen, mask = (listed == action).argmax(axis=1)[:, None], listed >= 0
        options = torch.from_numpy(listed).to(device)
    seen, legal, asked, places = (torch.from_numpy(part).to(device) for part in (observation, mask, condition, chosen))
    return Batch(Inputs(seen, legal, asked, options=options), places)


def _legal_options(mask: np.ndarray) -> np.ndarray:
    """[rows, most legal]: each row's legal actions, then -1."""
    rows, actions = np.divmod(np.flatnonzero(mask), mask.shape[1])
    counts = np.bincount(rows, minlength=len(mask))
    listed = np.full((len(mask), max(1, counts.max())), -1)
    listed[rows, np.arange(len(rows)) - (counts.cumsum() - counts)[rows]] = actions
    return listed
