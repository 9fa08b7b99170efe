"""Scatter connections: entities are written at their cells of a grid, which a strided convolution reads.

The grid is nearly empty. On a CPU it is never built: each entity is added to the few outputs that it reaches.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sparring.core.jit import vectorised

CHANNELS = 8


def scattered(values: Tensor, cell: Tensor, grid: tuple[int, int]) -> Tensor:
    """[N, channels, height, width], from values [N, entities, channels]. Cells count from 1, and 0 is off the grid."""
    cells = values.new_zeros(cell.shape[0], 1 + grid[0] * grid[1], CHANNELS)
    cells = cells.scatter_add(1, cell[:, :, None].expand(-1, -1, CHANNELS), values)
    return cells[:, 1:].unflatten(1, grid).permute(0, 3, 1, 2)


def convolve_scattered(values: Tensor, cell: Tensor, grid: tuple[int, int], layer: nn.Conv2d) -> Tensor:
    """`layer` is 3x3, with a stride of 2 and a padding of 1."""
    if values.device.type != "cpu" or torch.compiler.is_compiling():
        return layer(scattered(values, cell, grid))
    taps = layer.weight.permute(2, 3, 1, 0).contiguous()
    return (_Sparse.apply(values.contiguous(), cell.contiguous(), taps, grid) + layer.bias).permute(0, 3, 1, 2)


class _Sparse(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, cell: Tensor, taps: Tensor, grid: tuple[int, int]) -> Tensor:
        out = torch.zeros(len(cell), (grid[0] + 1) // 2, (grid[1] + 1) // 2, CHANNELS)
        context.given = given = values.detach().numpy(), cell.numpy(), taps.detach().numpy(), grid
        _spread(*given, out.numpy(), given[0][:0], given[2][:0])
        return out

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, None, Tensor, None]:
        values, cell, taps, grid = context.given
        to_values, to_taps = torch.zeros(values.shape), torch.zeros(taps.shape)
        _spread(values, cell, taps, grid, upstream.contiguous().numpy(), to_values.numpy(), to_taps.numpy())
        return to_values, None, to_taps, None


@vectorised
def _spread(
    values: np.ndarray,
    cells: np.ndarray,
    taps: np.ndarray,
    grid: tuple[int, int],
    out: np.ndarray,
    to_values: np.ndarray,
    to_taps: np.ndarray,
) -> None:
    """Add to `out`; or, if there is room for gradients, read theirs from it."""
    for row in range(cells.shape[0]):
        for entity in range(cells.shape[1]):
            if not 0 < cells[row, entity] <= grid[0] * grid[1]:
                continue
            y, x = divmod(cells[row, entity] - 1, grid[1])
            own = values[row, entity]
            for down in range(y // 2, min((y + 1) // 2 + 1, out.shape[1])):
                for across in range(x // 2, min((x + 1) // 2 + 1, out.shape[2])):
                    tap_y, tap_x = y - 2 * down + 1, x - 2 * across + 1
                    tap, reached = taps[tap_y, tap_x], out[row, down, across]
                    if len(to_taps):
                        _pass_back(own, tap, reached, to_values[row, entity], to_taps[tap_y, tap_x])
                        continue
                    for channel in range(CHANNELS):
                        total = reached[channel]
                        for source in range(CHANNELS):
                            total += own[source] * tap[source, channel]
                        reached[channel] = total


@vectorised
def _pass_back(own: np.ndarray, tap: np.ndarray, slopes: np.ndarray, to_own: np.ndarray, to_tap: np.ndarray) -> None:
    for source in range(CHANNELS):
        total, value = to_own[source], own[source]
        for channel in range(CHANNELS):
            total += slopes[channel] * tap[source, channel]
            to_tap[source, channel] += value * slopes[channel]
        to_own[source] = total
