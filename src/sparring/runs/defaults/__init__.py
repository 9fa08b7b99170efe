"""The settings that a game gets when the user gives none: its kind's, sized by random play, then its own.

Sizes and learning rates are then scaled by the number of workers.
"""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sparring.core.protocol import Game
from sparring.core.random_play import random_play_statistics
from sparring.play.settings import Reward
from sparring.runs.defaults.networks import network_defaults, resized
from sparring.runs.recipe import Recipe
from sparring.runs.recipe_files import flatten, is_built_in, read_recipe_file, resolve_recipe
from sparring.runs.sizing import scaled_sizes

_SLOW_SECONDS = 25e-6  # For a decision: about what it costs to learn from it twice.
_ROLLOUT_BYTES, _ROLLOUT_SECONDS = 1 << 27, 4.0
_FEWEST_DECISIONS = 256
_SIZES = ("rollout.decisions", "rollout.matches", "learner.batch")
_OPPONENT_SHARES = {f"league.matchmaking.{key}" for key in ("self_play", "past", "forgotten")}


def new_recipe(game: Game, layers: Sequence[Mapping[str, Any]], workers: int = 1) -> Recipe:
    defaults = [read_recipe_file(game.recipe) if game.recipe else {}, *_defaults_for(game)]
    users, given = [*layers, {"game": game.settings.model_dump()}], {key for layer in layers for key in flatten(layer)}
    wanted = resolve_recipe(game.spec, [*defaults, *users])
    network = network_defaults(game, wanted, given, workers)
    if "rollout.decisions" in network:  # A slow or a large game may have needed even less.
        usual = flatten(resolve_recipe(game.spec, defaults).model_dump())
        network |= {key: min(network[key], usual[key]) for key in _SIZES}
    defaults.append(network)
    users.append({key: value for key, value in network.items() if key == "network.model"})
    wanted = resolve_recipe(game.spec, [*defaults, *users])
    defaults.append(resized(resolve_recipe(game.spec, defaults).network, wanted.network.size))
    if wanted.is_plain:
        # These add up to 1, so a user who gives some of them counts on the usual others.
        left_out = _OPPONENT_SHARES if given & _OPPONENT_SHARES else set()
        defaults.append({key: value for key, value in flatten(game.plain_defaults).items() if key not in left_out})
    if "league.choose" in given - {key for layer in layers if is_built_in(layer) for key in flatten(layer)}:
        defaults.append({"league.double_check": False})  # Whoever names a rule for choosing means it.
    sizes = scaled_sizes(resolve_recipe(game.spec, defaults), wanted, given, workers)
    return resolve_recipe(game.spec, [*defaults, sizes, *users])


def _defaults_for(game: Game) -> list[dict[str, Any]]:
    spec, own = game.spec, flatten(game.recipe_defaults)
    if spec.kind is None:
        return [own]
    tables = tomllib.loads(Path(__file__).with_name(f"{spec.kind}.toml").read_text(encoding="utf-8"))
    slow = flatten(tables.pop("slow"))
    kind = flatten(tables) | (slow if spec.decision_cost > _SLOW_SECONDS else {})
    # A game's range may be far wider than its usual results, which the value would then barely learn.
    paid = {
        key: weight / random_play_statistics(game).margin
        for key, weight in ({"reward.payoff": Reward().payoff} | own).items()
        if key.startswith(("reward.payoff", "reward.weights"))
    }
    return [kind, _sizes(game, kind["rollout.decisions"], kind["learner.batch"]), own, paid]


def _sizes(game: Game, decisions: int, batch: int) -> dict[str, Any]:
    spec, found = game.spec, random_play_statistics(game)
    room = _ROLLOUT_BYTES // (4 * spec.observation_size + spec.actions)
    decisions = max(_FEWEST_DECISIONS, int(min(decisions, room, _ROLLOUT_SECONDS / (spec.decision_cost or 1e-9))))
    turns = max(1.0, found.decisions / spec.seats)  # Of one seat in a game.
    trace = max(found.seconds / turns, 1e-3) * float(np.clip(turns / 5, 3, 16))
    # Each seat needs a stretch of play in every rollout, or its returns would rest on the value alone.
    matches = int(np.clip(decisions / (spec.seats * min(2 * turns, 32)), 4, 4096))
    return {
        "rollout.decisions": decisions,
        "rollout.matches": min(matches, game.count_for(matches, ())),
        "learner.batch": min(batch, decisions // 4),
        "learner.trace_seconds": round(trace, 3),
        "learner.value_trace_seconds": round(2 * trace, 3),
    }
