"""A residual convolutional encoder for a grid. It has no normalisation: a block starts by changing nothing instead."""

import numpy as np
import torch
from torch import Tensor, nn

from sparring.agents.architecture import Convolution
from sparring.core.parts import Grid
from sparring.models.symmetry import MOVES, group_of

_FEWEST_FILTERS = 8
_MAP_CHANNELS = 2
_MOST_MAP_CELLS = 1024


def _usable(group: list[tuple[int, ...]], channels: int) -> list[tuple[int, ...]]:
    """The largest part of a group that leaves enough different filters. With too few, the network learns far worse."""
    names = ([], *([name] for name in MOVES), ["mirror", "flip"], ["quarter_turn", "mirror"])
    parts = (part for part in map(group_of, names) if set(part) <= set(group))  # type: ignore[arg-type]
    return max((part for part in parts if len(part) <= max(1, channels // _FEWEST_FILTERS)), key=len)


class _Filters(nn.Module):
    """A 3x3 convolution. Under symmetries, each filter is used once in each orientation (Cohen and Welling 2016)."""

    places: Tensor

    def __init__(self, inputs: int, outputs: int, group: list[tuple[int, ...]], *, is_first: bool = False) -> None:
        super().__init__()
        self._turns = len(group)
        self.weight = nn.Parameter(torch.empty(outputs // len(group), inputs, 3, 3))
        self.bias = nn.Parameter(torch.empty(outputs // len(group)))
        own = np.arange(self.weight.numel()).reshape(len(self.weight), -1, 1 if is_first else len(group), 9)

        def turned(element: tuple[int, ...]) -> np.ndarray:
            back = np.argsort(element)
            order = [0] if is_first else [group.index(tuple(back[list(other)].tolist())) for other in group]
            return own[:, :, order][..., back]

        places = np.stack(list(map(turned, group))).swapaxes(0, 1).reshape(outputs, inputs, 3, 3)
        self.register_buffer("places", torch.tensor(places, device="cpu"), persistent=False)

    def forward(self, planes: Tensor) -> Tensor:
        if self._turns == 1:
            return nn.functional.conv2d(planes, self.weight, self.bias, padding=1)
        weight = self.weight.flatten().gather(0, self.places.flatten()).reshape(self.places.shape)
        return nn.functional.conv2d(planes, weight, self.bias[:, None].expand(-1, self._turns).flatten(), padding=1)


class GridEncoder(nn.Module):
    orbit: Tensor
    averaging: Tensor

    def __init__(self, grid: Grid, shape: Convolution, outputs: int, seats: int, is_pointed_at: bool) -> None:
        """`outputs` is the width of the summary and of the context. Each of `seats` has first filters of its own.

        If no head points at its cells, the summary also says what is where.
        """
        super().__init__()
        group = _usable(group_of(grid.symmetries), shape.channels)
        self._turns, self.width = len(group), -(-shape.channels // len(group))
        channels, inputs = self.width * self._turns, (grid.channels + 1) * seats
        self.stem = _Filters(inputs, channels, group, is_first=True)
        # Filters alone are slow to learn that a corner is unlike other cells. So each cell has a bias of its own, and
        # weights that lead straight to the summary. Cells that a symmetry exchanges, an orbit, share those.
        orbits, orbit = np.unique(np.min(group_of(grid.symmetries, grid.height, grid.width), 0), return_inverse=True)
        self.register_buffer("orbit", torch.tensor(orbit, device="cpu"), persistent=False)
        self.place = nn.Parameter(torch.empty(len(orbits), self.width))
        is_small = grid.items <= _MOST_MAP_CELLS
        self.direct = nn.Parameter(torch.empty(len(orbits), inputs, outputs)) if is_small else None
        # As a matrix, the mean over a filter's orientations is several times faster.
        averaging = torch.eye(self.width, device="cpu").repeat_interleave(self._turns, 0) / self._turns
        self.register_buffer("averaging", averaging, persistent=False)
        self.context = nn.Linear(outputs, self.width, bias=False)
        self.first = nn.ModuleList(_Filters(channels, channels, group) for _ in range(shape.blocks))
        self.second = nn.ModuleList(_Filters(channels, channels, group) for _ in range(shape.blocks))
        self.pool = nn.Linear(2 * self.width, outputs, bias=False)
        self.has_map = is_small and not is_pointed_at
        if self.has_map:
            self.paint = nn.Linear(channels, _MAP_CHANNELS)
            self.read_map = nn.Linear(_MAP_CHANNELS * grid.items, outputs, bias=False)

    def forward(self, planes: Tensor, context: Tensor, seat: Tensor | None) -> tuple[Tensor, Tensor]:
        """From planes [N, channels, height, width]: a summary, and each cell's embedding [N, cells, width]."""
        # Channels last, which is what both oneDNN and cuDNN compute in. A plane of ones shows where the edges are.
        cells = nn.functional.pad(planes.permute(0, 2, 3, 1), (0, 1), value=1.0)
        if seat is not None:
            cells = (cells[..., None] * seat[:, None, None, None]).flatten(3)
        spread = self._turns * self.averaging.T
        bias = (self.context(context) @ spread)[:, None] + self.place.index_select(0, self.orbit) @ spread
        bias = bias.unflatten(1, cells.shape[1:3]).permute(0, 3, 1, 2)
        hidden = (self.stem(cells.contiguous().permute(0, 3, 1, 2)) + bias).relu_()
        for first, second in zip(self.first, self.second, strict=True):
            hidden = second(first(hidden).relu_()).add_(hidden).relu_()
        every = hidden.permute(0, 2, 3, 1).flatten(1, 2).float()
        items = every if self._turns == 1 else every @ self.averaging
        summary = self.pool(torch.cat([items.mean(1), items.max(1).values], 1))
        if self.direct is not None:
            summary = summary + cells.flatten(1) @ self.direct.index_select(0, self.orbit).flatten(0, 1)
        return summary + self.read_map(self.paint(every).relu().flatten(1)) if self.has_map else summary, items
