"""Roughly what a network takes, in memory and in time, before it is built."""

import math
from typing import NamedTuple

from sparring.agents.architecture import Architecture, Convolution, Transformer, UsersModule
from sparring.core.parts import Candidates, EntityList, Grid
from sparring.models import users_module


class Cost(NamedTuple):
    weights: int
    multiplications: int  # In the encoders, for one decision.
    activations: int  # Kept for one decision's gradient.


def cost_of(shape: Architecture) -> Cost:
    trunk = sum(map(math.prod, shape.shapes().values())) + shape.hidden[-1] * shape.actions * (not shape.has_flat_head)
    costs = [Cost(trunk, 0, sum(shape.hidden) + 4 * shape.memory_size + shape.layout.width)]
    if users := shape.encoder(UsersModule):
        trial = users_module.tried(users.name, shape.parts, shape.actions)
        costs.append(Cost(trial.weights, trial.multiplications, trial.multiplications // 100))
    if listed := shape.entities:
        costs.append(_of_a_list(listed.layout.rows, listed.layout.features, listed.width, listed.attention))
    for part in shape.parts:
        if isinstance(part, Grid) and (filters := shape.encoder(Convolution)):
            weights = 9 * filters.channels * (2 * part.channels + 2 * filters.blocks * filters.channels)
            costs.append(Cost(weights, weights * part.items, part.items * filters.channels * (2 + 2 * filters.blocks)))
        elif isinstance(part, EntityList) and (attending := shape.encoder(Transformer)):
            layers = attending.layers * (not isinstance(part, Candidates))
            costs.append(_of_a_list(part.rows, part.features, attending.width, layers))
    return Cost(*map(sum, zip(*costs, strict=True)))


def _of_a_list(rows: int, features: int, width: int, layers: int) -> Cost:
    """Its small products run far below a convolution's speed, so they count several times."""
    weights = width * (features + width + 4 * layers * width)
    return Cost(
        weights, 4 * rows * (weights + 2 * layers * rows * width), rows * (3 * width + layers * (6 * width + 2 * rows))
    )
