"""The network's operations with gradients, on any device."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sparring.chess.model.operations import Groups, Operations
from sparring.chess.rules.bags import Bags, add_to_rows


def _sum_rows(table: Tensor, bags: Bags) -> Tensor:
    rows, starts = (torch.from_numpy(part).to(table.device) for part in bags)
    return functional.embedding_bag(rows, table, starts, mode="sum", include_last_offset=True)


class _EmbedOnCpu(torch.autograd.Function):
    """torch's own backward pass sorts the rows first, which costs more than the rest of the network."""

    @staticmethod
    def forward(context: Any, table: Tensor, bags: Bags) -> Tensor:
        context.bags, context.shape = bags, table.shape
        return _sum_rows(table.detach(), bags)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        found = torch.zeros(context.shape)
        add_to_rows(found.numpy(), context.bags, gradients[0].contiguous().numpy())
        return found, None


class TorchOperations(Operations):
    def __init__(self, device: torch.device) -> None:
        self._device = device

    def array(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self._device)

    def numpy(self, values: Tensor) -> np.ndarray:
        return values.detach().cpu().numpy()

    def embed(self, table: Tensor, bags: Bags) -> Tensor:
        return _EmbedOnCpu.apply(table, bags) if table.is_cpu else _sum_rows(table, bags)

    def relu(self, values: Tensor) -> Tensor:
        return values.relu_()

    def exp(self, values: Tensor) -> Tensor:
        return values.exp()

    def log(self, values: Tensor) -> Tensor:
        return values.log()

    def normalise(self, rows: Tensor) -> Tensor:
        return functional.layer_norm(rows, rows.shape[1:])

    def gated(self, gate: Tensor, value: Tensor, bias: Tensor, owners: np.ndarray) -> Tensor:
        return self.relu(gate + self.take(bias, owners)) * value

    def modulated(self, rows: Tensor, scale: Tensor, bias: Tensor, owners: np.ndarray) -> Tensor:
        return rows * self.take(scale, owners) + self.take(bias, owners)

    def take(self, rows: Tensor, index: np.ndarray) -> Tensor:
        return rows.index_select(0, self.array(index))

    def add_at(self, rows: Tensor, index: np.ndarray, added: Tensor) -> Tensor:
        return rows.index_add(0, self.array(index), added)

    def total(self, rows: Tensor, groups: Groups) -> Tensor:
        return rows.new_zeros((len(groups.starts) - 1, *rows.shape[1:])).index_add_(0, self.array(groups.owners), rows)
