"""Choose a network for the game, the machine and the budget. docs/results/openspiel.md has the measurements."""

import math
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from sparring.core.parts import Cell, EntityList, Grid
from sparring.core.protocol import NETWORK, Game
from sparring.core.random_play import cell_action, random_play_statistics
from sparring.learning.settings import PERCEPTRON, NetworkSettings
from sparring.runs.recipe import Recipe
from sparring.runs.recipe_files import flatten

AUTO = "auto"
_FEWEST_CELLS = 25
# Of one core. With less, a perceptron's many more decisions are worth more than a convolution's better use of each.
_LEAST_SECONDS = 60
# With few legal moves, as in othello, a perceptron learns each of them quickly, and keeps that lead for far longer.
_FEW_MOVES, _LEAST_SECONDS_WITH_FEW_MOVES = 12, 7200
_USUAL_SECONDS, _SECONDS_A_STEP = 600, 2e-4


def _core_seconds(wanted: Recipe, workers: int) -> float:
    return wanted.budget.steps * _SECONDS_A_STEP if wanted.budget.steps else 60 * wanted.budget.minutes * workers


def _model_for(game: Game, wanted: Recipe, workers: int) -> str:
    spec = game.spec
    is_large = any(isinstance(part, Grid) and part.items >= _FEWEST_CELLS for part in spec.observation)
    least = (
        _LEAST_SECONDS_WITH_FEW_MOVES
        if is_large and random_play_statistics(game).legal < _FEW_MOVES
        else _LEAST_SECONDS
    )
    is_worth_it = is_large and _core_seconds(wanted, workers) >= least
    has_board = any(isinstance(part, Cell) for part in spec.action) or (is_worth_it and cell_action(game) is not None)
    has_lists = any(isinstance(part, EntityList) for part in spec.observation)
    return "+".join(["convolution"] * has_board + ["transformer"] * has_lists) or PERCEPTRON


def network_defaults(game: Game, wanted: Recipe, given: Collection[str], workers: int) -> dict[str, Any]:
    """`wanted` has the other defaults and the user's settings, whose keys are `given`."""
    if game.spec.family != NETWORK:
        return {}
    model = wanted.network.model
    if model == AUTO or not {"network.model", "network.hidden"} & set(given):
        model = _model_for(game, wanted, workers) if model in (AUTO, PERCEPTRON) else model
    found: dict[str, Any] = {"network.model": model}
    if len(game.spec.heads) > 1 and any(game.spec.heads) and game.spec.action:
        found["network.heads_in_order"] = True
    tables = tomllib.loads(Path(__file__).with_name("networks.toml").read_text(encoding="utf-8"))
    if wanted.network.wants_entities and game.spec.entities:
        found |= flatten(tables["entities"])
    if model != PERCEPTRON:
        for name in ("all", *model.split("+")):
            found |= flatten(tables.get(name, {}))
    if "convolution" in model and "network.size" not in given:
        # Cost grows with the square of the size, so half of any more computing goes to the network.
        found["network.size"] = round(min(max((_core_seconds(wanted, workers) / _USUAL_SECONDS) ** 0.25, 0.7), 4), 1)
    return found


def resized(usual: NetworkSettings, size: float) -> dict[str, Any]:
    """The widths follow `network.size`, in multiples of eight, and a convolution's depth its square root."""
    if size == 1:
        return {}

    def wider(width: int) -> int:
        return max(8, 8 * round(width * size / 8))

    return {
        "network.hidden": list(map(wider, usual.hidden)),
        "network.channels": wider(usual.channels),
        "network.blocks": max(1, round(usual.blocks * math.sqrt(size))),
        "network.entity_width": wider(usual.entity_width),
    }
