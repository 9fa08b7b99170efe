"""The settings that a game gets when the user gives none: its kind's, sized by random play, then its own."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sparring.games.protocol import Game, GameSpec
from sparring.games.random_play import Survey, survey
from sparring.training.recipe import Recipe, Reward
from sparring.training.recipe_files import flatten, resolve_recipe

_ROLLOUT_BYTES = 1 << 27


def new_recipe(game: Game, layers: Sequence[Mapping[str, Any]]) -> Recipe:
    return resolve_recipe(game.spec, [*_defaults_for(game), *layers, {"game": game.settings.model_dump()}])


def _defaults_for(game: Game) -> list[dict[str, Any]]:
    """Layers of a recipe."""
    spec, own = game.spec, flatten(game.recipe_defaults)
    if spec.kind is None:
        return [own]
    found = survey(game)
    tables = tomllib.loads(Path(__file__).with_name(f"{spec.kind}.toml").read_text(encoding="utf-8"))
    slow = tables.pop("slow")
    kind = flatten(tables) | (flatten(slow) if spec.is_slow else {})
    # A game's range may be far wider than its usual results, which the value would then barely learn.
    rewards = {"reward.payoff": Reward().payoff} | own
    paid = {key: x / found.margin for key, x in rewards.items() if key.startswith(("reward.payoff", "reward.weights"))}
    return [kind, _sizes(game, found, kind["rollout.decisions"]), own, paid]


def _sizes(game: Game, found: Survey, decisions: int) -> dict[str, Any]:
    spec = game.spec
    decisions = max(1024, min(decisions, _ROLLOUT_BYTES // (4 * spec.observation_size + spec.actions)))
    turns = max(1.0, found.decisions / spec.seats)  # Of one seat in a game.
    turn_seconds = max(found.seconds / turns, 1e-3)
    # Each seat needs a stretch of play in every rollout, or its returns would rest on the value alone.
    matches = int(np.clip(decisions / (spec.seats * min(2 * turns, 32)), 4, 4096))
    return {
        "rollout.decisions": decisions,
        "rollout.matches": _per_thread(game, matches),
        "learner.trace_seconds": round(turn_seconds * _trace_turns(spec, turns), 3),
        "learner.value_trace_seconds": round(turn_seconds * 2 * _trace_turns(spec, turns), 3),
    }


def _per_thread(game: Game, matches: int) -> int:
    return min(matches, 2 * game.count_for(matches, ()))


def _trace_turns(spec: GameSpec, turns: float) -> float:
    return float(np.clip(turns / 3, 3, 16))
