"""microRTS behind the `Game` protocol."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from sparring.errors import SparringError
from sparring.games.microrts import features
from sparring.games.microrts.actions import ACTIONS
from sparring.games.microrts.entities import ENTITIES
from sparring.games.microrts.java import bots
from sparring.games.microrts.java.matches import JavaMatches
from sparring.games.microrts.maps import BUILT_IN, Map, read_map
from sparring.games.microrts.matches import MOVE_COLUMNS, NativeMatches
from sparring.games.microrts.replay import Replays
from sparring.games.microrts.rules import SECONDS_PER_CYCLE, Rules, usual_time_limit
from sparring.games.microrts.rushes import RUSHES
from sparring.games.microrts.state import EVENTS
from sparring.games.names import GameName
from sparring.games.protocol import Game, GameSpec, Matches, Options
from sparring.records.files import first_problem
from sparring.records.recording import Recording

_PARAMETERS = ("fog", "table", "max_cycles")


class MicroRTS(Game):
    def __init__(self, rules: Rules, map_name: str) -> None:
        self.rules = rules
        usual = Rules(map=rules.map, max_cycles=usual_time_limit(rules.map))
        unusual = [key for key in _PARAMETERS if getattr(rules, key) != getattr(usual, key)]
        parameters = ",".join(f"{key}={getattr(rules, key)}".lower() for key in unusual)
        self.spec = GameSpec(
            name=f"microrts:{map_name}({parameters})" if parameters else f"microrts:{map_name}",
            # The time limit is left out: agents do not see it, so it makes no other game for them.
            variant=hashlib.sha256(rules.model_dump_json(exclude={"max_cycles"}).encode()).hexdigest()[:16],
            interface=features.INTERFACE,
            observation_size=features.OBSERVATION_SIZE,
            observation_scale=1 / features.ONE,
            observation_type="int8",
            heads=(ACTIONS,),
            kind=None,
            events=EVENTS,
            scripted=tuple(RUSHES),
            move_columns=MOVE_COLUMNS,
            entities=ENTITIES,
            # Workers are made all the time, so their places in a build order would be mostly noise.
            strategy_events=tuple(f"{unit}_built" for unit in ("base", "barracks", "light", "heavy", "ranged")),
            random_openings=True,
            has_slips=True,
        )

    @classmethod
    def from_name(cls, name: GameName) -> Self:
        map_name = name.variant or "8x8"
        game_map = _find_map(map_name)
        settings: dict[str, Any] = {"max_cycles": usual_time_limit(game_map)}
        for key, value in name.parameters.items():
            if key not in _PARAMETERS:
                raise SparringError(f"microrts has no parameter {key!r}. It has: {', '.join(_PARAMETERS)}.")
            settings[key] = int(value) if value.isdecimal() else value
        try:
            return cls(Rules(map=game_map, **settings), map_name)
        except ValidationError as error:
            raise SparringError(f"Bad microrts parameter {first_problem(error)}.") from error

    @property
    def setup(self) -> dict[str, Any]:
        return self.rules.model_dump(mode="json")

    @property
    def _is_small(self) -> bool:
        return self.rules.map.width * self.rules.map.height < 12 * 12

    @property
    def recipe_defaults(self) -> dict[str, Any]:
        small = self._is_small
        material = 0.03 if small else 0.02
        return {
            # Of the shipped styles, this one improves fastest in the league.
            "imitation": {"start_from": "java:coacAI"},
            "rollout": {
                "matches": 512 if small else 256,
                "cutoff_seconds": usual_time_limit(self.rules.map) * SECONDS_PER_CYCLE / 2,
            },
            "learner": {"horizon_seconds": 100 if small else 200},
            "reward": {
                "payoff": 0,
                "weights": {"win": 1.3, "loss": -0.7, "value_built": material, "value_destroyed": material},
            },
        }

    @property
    def default_demos(self) -> Path | None:
        """The view is the same on every map, so the shipped games on the nearer size are a good start on any."""
        return Path(__file__).with_name("demos") / ("8x8" if self._is_small else "16x16")

    def has_player(self, name: str) -> bool:
        if name.startswith(bots.PREFIX):
            bots.check_bot(name, fog=self.rules.fog)
            return True
        return name in RUSHES

    def count_for(self, count: int, players: Sequence[str]) -> int:
        return min(count, bots.most_at_once(players)) if _needs_java(players) else count

    def matches(self, count: int, options: Options) -> Matches:
        rules = self.rules
        if options.cutoff_seconds is not None:
            cycles = min(rules.max_cycles, max(1, round(options.cutoff_seconds / SECONDS_PER_CYCLE)))
            rules = rules.model_copy(update={"max_cycles": cycles})
        if _needs_java(options.players):
            return JavaMatches(rules, count, slips=options.slips, entities=options.entities)
        return NativeMatches(rules, count, record=options.record, slips=options.slips, entities=options.entities)

    def demonstrations(self, recording: Recording, entities: bool) -> Replays:
        rules = recorded_rules(recording)
        # Fog changes what the agent is shown and nothing that happens, so any recording can be seen through it.
        return Replays(recording, rules.model_copy(update={"fog": self.rules.fog}), entities=entities)


def recorded_rules(recording: Recording) -> Rules:
    if not recording.game.startswith("microrts:") or tuple(recording.columns) != MOVE_COLUMNS:
        raise SparringError(f"it is a recording of {recording.game!r}, not of microrts")
    try:
        return Rules.model_validate(recording.setup)
    except ValidationError as error:
        raise SparringError(f"its rules are damaged: {first_problem(error)}") from error


def _needs_java(players: Sequence[str]) -> bool:
    return any(name.startswith(bots.PREFIX) for name in players)


def _find_map(name: str) -> Map:
    if name.lower() in BUILT_IN:
        return BUILT_IN[name.lower()]
    path = Path(name).expanduser()
    if not path.exists() and path.suffix.lower() != ".xml":
        raise SparringError(f"Unknown microrts map {name!r}. Use {', '.join(BUILT_IN)} or the path of an XML map.")
    return read_map(path)
