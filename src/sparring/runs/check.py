"""The `check` command as a function."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.core.arguments import MAX_GAMES, check_count, seeded
from sparring.core.conformance import check_conformance
from sparring.core.parts import ActionPart, ObservationPart
from sparring.core.protocol import Game
from sparring.core.random_play import cell_action
from sparring.runs.players import game_layers, load_game_for


@dataclass(frozen=True)
class CheckReport:
    game: str
    kind: str | None
    sides: tuple[int, ...]
    observation_size: int
    heads: tuple[int, ...]
    events: tuple[str, ...]
    payoff_range: float
    games: int
    decisions: int
    repeatable: bool  # Whether a seed and the same actions gave the same game. Recordings need that.
    observation: tuple[ObservationPart, ...]
    action: tuple[ActionPart, ...]


def check(
    game: str | Game,
    *,
    games: int = 20,
    seed: int = 0,
    recipe: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
) -> CheckReport:
    """Play a game at random, and raise SparringError at the first thing that breaks the `Game` protocol."""
    check_count("number of games", games, 1, MAX_GAMES)
    random = seeded(seed)
    loaded = load_game_for(game, [], game_layers(recipe, settings))
    spec, found = loaded.spec, check_conformance(loaded, games, random)
    return CheckReport(
        spec.name,
        spec.kind,
        spec.sides,
        spec.observation_size,
        spec.heads,
        spec.events,
        spec.payoff_range,
        *found,
        spec.observation,
        spec.action or tuple(filter(None, [cell_action(loaded)])),
    )
