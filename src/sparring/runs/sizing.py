"""Fit a run to its hardware: what its network costs, where it executes, and how large its batches are."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

from sparring.agents.architecture import Architecture, Convolution, Transformer, UsersModule
from sparring.core.parts import Candidates, EntityList, Grid
from sparring.core.protocol import Game
from sparring.models import users_module
from sparring.runs.network_design import design
from sparring.runs.recipe import Recipe
from sparring.runtime.placement import WORKER_BYTES, Placement, check_memory, cores_for, place

WORKERS_PER_GPU = 4  # What one counts as, for sizes.
_MOST_SCALE = 64
_NETWORKS_IN_A_LONG_RUN = 100  # That a worker holds, counting each form of each opponent.
_FEWEST_UPDATES = 200  # In a budget of steps. With fewer, larger updates would learn less.
_RATE_EXPONENT, _MOST_RATE = 1 / 3, 2.5

# Rough costs of a decision on one core, in seconds.
_BOOKKEEPING, _PER_WEIGHT, _PER_MULTIPLICATION = 4e-6, 1e-10, 1.5e-10
_LARGE_NETWORK = 4e-5
_GPU_DECISION = 5e-6  # What a GPU's worker spends on each, whatever the network.
_LEAST_STEP_SECONDS = 1.5e-3  # Of a worker's part in a gradient step. With less, it would mostly wait for the others.
_LEAST_SECONDS_TO_SHARE = 3.0  # Starting a worker takes about this long.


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


def _cost(game: Game, recipe: Recipe) -> Cost:
    return cost_of(design(game, recipe))


def _network_seconds(game: Game, recipe: Recipe) -> float:
    cost = _cost(game, recipe)
    return _PER_WEIGHT * cost.weights + _PER_MULTIPLICATION * cost.multiplications


def _decision_seconds(game: Game, recipe: Recipe) -> float:
    return _BOOKKEEPING + game.spec.decision_cost + _network_seconds(game, recipe)


def _needs(game: Game, recipe: Recipe, networks_kept: int) -> dict[str, int]:
    """Rough bytes, by the settings that decide them. Each learner has a rollout, and its network ten times over."""
    spec, league, network, cost = game.spec, recipe.league, recipe.network, _cost(game, recipe)
    learners = league.main_agents + league.main_exploiters + league.league_exploiters
    row = spec.observation_size * (1 if spec.observation_type == "int8" else 4) + spec.actions + 16 * network.lstm
    widths = ["network.hidden", *["network.lstm"] * bool(network.lstm), *["network.size"] * (network.size > 1)]
    widths += ["network.channels"] * ("convolution" in network.model)
    return {
        " or ".join(widths): 4 * cost.weights * (networks_kept + 10 * learners),
        "rollout.decisions": learners * row * recipe.rollout.decisions,
        "rollout.matches": learners * row * spec.seats * recipe.rollout.matches * 4,
        "learner.batch": 12 * min(recipe.learner.batch, recipe.rollout.decisions) * cost.activations,
    }


def _bytes_each(game: Game, recipe: Recipe) -> int:
    return WORKER_BYTES + sum(_needs(game, recipe, _NETWORKS_IN_A_LONG_RUN).values())


def check_fits(game: Game, recipe: Recipe) -> None:
    """Refuse a run that even one worker has no room for, before it takes any."""
    needs = _needs(game, recipe, 2 * min(recipe.league.snapshots, 16))
    check_memory(sum(needs.values()), max(needs, key=needs.__getitem__))


def placement_for(game: Game, recipe: Recipe, *, is_sized: bool = False) -> Placement:
    """On this machine. `is_sized` says that the recipe's sizes are final, and not still to be scaled by the workers."""
    settings, steps = recipe.compute, recipe.budget.steps
    bytes_each = _bytes_each(game, recipe.model_copy(update={"rollout": Recipe().rollout}) if is_sized else recipe)
    is_large = _network_seconds(game, recipe) > max(_LARGE_NETWORK, cores_for(settings, bytes_each) * _GPU_DECISION)
    found = place(settings, bytes_each=bytes_each, wants_gpu=is_large)
    is_brief = steps is not None and steps * _decision_seconds(game, recipe) < _LEAST_SECONDS_TO_SHARE
    return found.at_most(1) if is_brief and not settings.threads else found


def useful_workers(game: Game, recipe: Recipe) -> int:
    """The most that these sizes keep busy. A user who asks for a number gets it."""
    by_batch = int(
        min(recipe.learner.batch, recipe.rollout.decisions) * _decision_seconds(game, recipe) / _LEAST_STEP_SECONDS
    )
    return max(recipe.compute.threads or 1, min(recipe.rollout.matches, max(2, by_batch)))


def scaled_sizes(usual: Recipe, wanted: Recipe, given: Collection[str], workers: int) -> dict[str, Any]:
    """Settings that give each worker as much to do as `usual` gives one.

    `wanted` has the user's settings, whose keys are `given`. A larger rollout that they give takes the others with it.
    """
    scale: float = min(workers, _MOST_SCALE)
    if wanted.budget.steps:
        scale = max(1, min(scale, wanted.budget.steps / (_FEWEST_UPDATES * usual.rollout.decisions)))
    if "rollout.decisions" in given:
        scale = min(max(1, wanted.rollout.decisions / usual.rollout.decisions), _MOST_SCALE)

    def scaled(size: int) -> int:
        return round(size * scale)

    def faster(rate: float, table: str) -> float:
        return rate if f"{table}.batch" in given else round(rate * min(scale**_RATE_EXPONENT, _MOST_RATE), 8)

    return {
        "rollout.matches": scaled(usual.rollout.matches),
        "rollout.decisions": scaled(usual.rollout.decisions),
        "learner.batch": scaled(usual.learner.batch),
        "learner.learning_rate": faster(usual.learner.learning_rate, "learner"),
        "learner.final_learning_rate": faster(usual.learner.final_learning_rate, "learner"),
        "imitation.batch": scaled(usual.imitation.batch),
        "imitation.learning_rate": faster(usual.imitation.learning_rate, "imitation"),
    }
