"""A board's symmetries as a group, and a perceptron that respects them by sharing weights.

A shared weight learns from every orientation of a position at once. The agent is still a plain perceptron.
"""

import functools
import itertools
from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import Tensor

from sparring.agents.architecture import Architecture
from sparring.core.parts import Cell, Grid, Symmetry, places_of
from sparring.core.protocol import Game
from sparring.core.random_play import cell_action

MOVES: dict[Symmetry, Callable[[np.ndarray], np.ndarray]] = {
    "mirror": np.fliplr,
    "flip": np.flipud,
    "half_turn": np.flip,
    "transpose": np.transpose,
    "quarter_turn": np.rot90,
}


def group_of(symmetries: Iterable[Symmetry], height: int = 3, width: int = 3) -> list[tuple[int, ...]]:
    """All that they combine to, each as what it does to the cells of a kernel or a board. The first does nothing."""
    cells = np.arange(height * width).reshape(height, width)
    group, moves = [tuple(range(cells.size))], [MOVES[name](cells).ravel() for name in symmetries]
    for element in group:
        group += [
            new for new in dict.fromkeys(tuple(move[list(element)].tolist()) for move in moves) if new not in group
        ]
    return group


def tied_weights(game: Game, shape: Architecture) -> dict[str, np.ndarray]:
    """For each array of a perceptron: where, in its flat form, the first weight that each must equal is."""
    spec, grids = game.spec, [part for part in game.spec.observation if isinstance(part, Grid)]
    if not (shape.is_perceptron and len(grids) == 1 and (grid := grids[0]).symmetries and len(spec.heads) == 1):
        return {}
    cell = spec.action[0] if spec.action else cell_action(game)
    if not isinstance(cell, Cell) or cell.planes > 1:  # Planes may stand for directions, which would turn too.
        return {}
    group = group_of(grid.symmetries, grid.height, grid.width)
    cells = np.array(group)
    products = np.array([[group.index(tuple(one[other])) for other in cells] for one in cells])

    def moved(count: int, blocks: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """[group, count]: where each of `count` units goes. Those in no row of `blocks` stay."""
        places = np.tile(np.arange(count), (len(group), 1))
        places[:, blocks] = blocks[:, moves].swapaxes(0, 1)
        return places

    planes = np.arange(spec.observation_size)[places_of(spec.observation)[grid.name]].reshape(grid.shape)
    planes = (np.moveaxis(planes, 2, 0) if grid.channels_last else planes).reshape(grid.channels, -1)
    # Hidden units come in sets, with one for each orientation.
    sets = (np.arange(width - width % len(group)).reshape(-1, len(group)) for width in shape.hidden)
    layers = [
        moved(spec.observation_size, planes, cells),
        *map(moved, shape.hidden, sets, [products] * len(shape.hidden)),
    ]
    outputs = moved(shape.actions + 1, np.arange(grid.items)[None], cells)
    one_column = np.zeros((len(group), 1), int)  # A bias is a matrix of one column, which stays.
    axes = {"head.weight": (outputs, layers[-1]), "head.bias": (outputs, one_column)}
    for layer, (below, above) in enumerate(itertools.pairwise(layers)):
        axes |= {f"weights.{layer}": (below, above), f"biases.{layer}": (above, one_column)}
    return {
        name: functools.reduce(np.minimum, map(np.add.outer, rows * columns.shape[1], columns)).ravel()
        for name, (rows, columns) in axes.items()
    }


def keep_tied(parameters: dict[str, Tensor], ties: dict[str, np.ndarray]) -> None:
    """Give tied weights their mean gradient, so that they stay equal. A network that began otherwise is left free."""
    firsts = {name: torch.from_numpy(first).to(parameters[name].device) for name, first in ties.items()}
    if all(torch.allclose(parameters[n].flatten()[at], parameters[n].flatten(), atol=1e-3) for n, at in firsts.items()):
        for name, first in firsts.items():
            parameters[name].register_hook(functools.partial(_shared, first, first.bincount()[first]))


def _shared(first: Tensor, count: Tensor, gradient: Tensor) -> Tensor:
    total = gradient.new_zeros(len(first)).scatter_add_(0, first, gradient.flatten())
    return (total.gather(0, first) / count).view_as(gradient)
