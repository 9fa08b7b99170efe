"""microRTS behind the `Game` protocol."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from sparring.core.errors import SparringError
from sparring.core.files import first_problem
from sparring.core.limits import Limits
from sparring.core.names import GameName
from sparring.core.parts import Choice
from sparring.core.protocol import Game, GameSpec, Matches, Options
from sparring.core.recording import Recording
from sparring.games.microrts import commands, features
from sparring.games.microrts.actions import PATHS
from sparring.games.microrts.entities import ENTITIES
from sparring.games.microrts.java import bots
from sparring.games.microrts.java.matches import JavaMatches
from sparring.games.microrts.maps import BUILT_IN, Map, read_map
from sparring.games.microrts.matches import MOVE_COLUMNS, NativeMatches, view_sizes
from sparring.games.microrts.replay import Replays
from sparring.games.microrts.rules import SECONDS_PER_CYCLE, Rules, usual_time_limit
from sparring.games.microrts.rushes import RUSHES
from sparring.games.microrts.several_maps import MatchesOnSeveralMaps
from sparring.games.microrts.state import EVENTS

_PARAMETERS = ("fog", "table", "max_cycles")
_DEMOS = Path(__file__).with_name("demos")


class MicroRTS(Game):
    champions, viewer = Path(__file__).with_name("champions"), f"{__package__}.viewer:MicroRtsSession"
    other_players = (f"{bots.PREFIX}NAME",)

    def __init__(self, rules: Rules, map_name: str, limits: Limits | None = None, others: Sequence[Rules] = ()) -> None:
        """With `others`, matches are spread over those maps too. Under fog, agents always have the view for limits."""
        self.rules, self._map_name, self._all_rules = rules, map_name, [rules, *others]
        limits = Limits() if limits is None and rules.fog else limits
        usual = Rules(map=rules.map, max_cycles=usual_time_limit(rules.map))
        unusual = [key for key in _PARAMETERS if getattr(rules, key) != getattr(usual, key)]
        parameters = ",".join(f"{key}={getattr(rules, key)}".lower() for key in unusual)
        # The time limit is left out: agents do not see it, so it makes no other game for them.
        played = "".join(each.model_dump_json(exclude={"max_cycles"}) for each in self._all_rules)
        observation_size, actions = view_sizes(limits)
        self.spec = GameSpec(
            name=f"microrts:{map_name}({parameters})" if parameters else f"microrts:{map_name}",
            variant=hashlib.sha256(played.encode()).hexdigest()[:16],
            wider_variant=f"microrts on any map, with table {rules.table}" + " and fog" * rules.fog,
            interface=features.INTERFACE if limits is None else commands.INTERFACE,
            extends="" if limits is None else features.INTERFACE,
            limits=limits,
            observation_size=observation_size,
            observation_scale=1 / features.ONE,
            observation_type="int8",
            action=(Choice("order", actions, paths=(*PATHS, *[()] * (actions - len(PATHS)))),),
            kind=None,
            events=EVENTS,
            scripted=tuple(RUSHES),
            move_columns=MOVE_COLUMNS,
            entities=ENTITIES,
            # Workers are made all the time, so their places in a build order would be mostly noise.
            # Paid for when it is finished, up to 25 seconds later, following an order is learned far worse.
            strategy_events=tuple(f"{unit}_begun" for unit in ("base", "barracks", "light", "heavy", "ranged")),
            random_openings=True,
            has_slips=True,
            tick_seconds=SECONDS_PER_CYCLE,
        )

    @classmethod
    def from_name(cls, name: GameName) -> Self:
        map_name = name.variant or "8x8"
        parts = [map_name] if Path(map_name).expanduser().exists() else map_name.split("+")
        maps = [_find_map(part.strip()) for part in parts]
        settings: dict[str, Any] = {}
        for key, value in name.parameters.items():
            if key not in _PARAMETERS:
                raise SparringError(f"microrts has no parameter {key!r}. It has: {', '.join(_PARAMETERS)}.")
            settings[key] = int(value) if value.isdecimal() else value
        try:
            first, *others = (
                Rules.model_validate({"map": m, "max_cycles": usual_time_limit(m)} | settings) for m in maps
            )
        except ValidationError as error:
            raise SparringError(f"Bad microrts parameter {first_problem(error)}.") from error
        return cls(first, map_name, others=others)

    def under(self, limits: Limits) -> "MicroRTS":
        return MicroRTS(self.rules, self._map_name, limits, self._all_rules[1:])

    @property
    def setup(self) -> dict[str, Any]:
        return self.rules.model_dump(mode="json")

    @property
    def _is_small(self) -> bool:
        return all(map(_is_small, self._all_rules))

    @property
    def champions_weakness(self) -> str | None:
        if all(rules.map.width * rules.map.height <= 16 * 16 for rules in self._all_rules):
            return None
        return "It was trained on maps of up to 16x16, and on 24x24 it loses about nine games in ten to CoacAI."

    @property
    def recipe_defaults(self) -> dict[str, Any]:
        small = self._is_small
        material = 0.03 if small else 0.02
        return {
            # Of the shipped styles, this one improves fastest in the league.
            "imitation": {"start_from": "java:coacAI"},
            "rollout": {
                "matches": 512 if small else 256,
                "cutoff_seconds": max(usual_time_limit(rules.map) for rules in self._all_rules) * SECONDS_PER_CYCLE / 2,
            },
            "learner": {"horizon_seconds": 100 if small else 200},
            "reward": {
                "payoff": 0,
                "weights": {"win": 1.3, "loss": -0.7, "value_built": material, "value_destroyed": material},
            },
        }

    @property
    def plain_defaults(self) -> dict[str, Any]:
        """They were tuned on 8x8 with no limits."""
        if self.spec.limits is not None or not self._is_small:
            return {}
        return {
            "imitation": {"batch": 512},
            "learner": {
                **{"epochs": 2, "kept_share": 0.25, "clip": 0.3, "learning_rate": 1.5e-3},
                **{"trace_seconds": 2.5, "value_trace_seconds": 6, "value_weight": 1.5},
                # A clone is nearly sure of its moves. It improves only once it is free to try others.
                **{"entropy_weight": 0.03, "final_entropy_weight": 0.004},
                **{"barrier_weight": 0.004, "final_barrier_weight": 0.0005},
                **{"kl_weight": 0.002, "final_kl_weight": 0.0005, "kl_sample": 0.1},
            },
            "league": {
                "exploiter_share": 0.06,
                "temperature": 0.5,
                # Against itself it learns from both sides of a game.
                "matchmaking": {"anchors": 0.25, "self_play": 0.65, "past": 0.2, "forgotten": 0.15},
            },
        }

    @property
    def default_demos(self) -> Path | None:
        """The view is the same on every map, so the shipped games on the nearer size are a good start on any."""
        sizes = {"8x8" if _is_small(rules) else "16x16" for rules in self._all_rules}
        return _DEMOS / sizes.pop() if len(sizes) == 1 else _DEMOS

    def has_player(self, name: str) -> bool:
        if name.startswith(bots.PREFIX):
            bots.check_bot(name, fog=self.rules.fog)
            return True
        return name in RUSHES

    def count_for(self, count: int, players: Sequence[str]) -> int:
        return min(count, bots.most_at_once(players)) if _needs_java(players) else count

    def matches(self, count: int, options: Options) -> Matches:
        maps = len(self._all_rules)
        if maps == 1:
            return self._matches_on(self.rules, count, options)
        if options.record:
            raise SparringError("A recording is of one map. Record on each map in turn.")
        sizes = (len(range(number, count, maps)) for number in range(maps))
        parts = [self._matches_on(rules, size, options) for rules, size in zip(self._all_rules, sizes, strict=True)]
        return MatchesOnSeveralMaps(self.spec, count, parts)

    def paced_match(self, options: Options, opening: int) -> NativeMatches:
        """One place, whose match plays a cycle only when it is allowed to."""
        if len(self._all_rules) > 1:
            raise SparringError("Choose one map to play on.")
        return self._matches_on(self.rules, 1, options, paced=True, opening=opening)

    def _matches_on(self, rules: Rules, count: int, options: Options, **others: Any) -> NativeMatches:
        if options.cutoff_seconds is not None:
            cycles = min(rules.max_cycles, max(1, round(options.cutoff_seconds / SECONDS_PER_CYCLE)))
            rules = rules.model_copy(update={"max_cycles": cycles})
        others |= {"record": options.record, "slips": options.slips, "entities": options.entities}
        engine = JavaMatches if _needs_java(options.players) else NativeMatches
        return engine(rules, count, limits=self.spec.limits, **others)

    def demonstrations(self, recording: Recording, entities: bool) -> Replays:
        rules = recorded_rules(recording)
        # Fog changes what the agent is shown and nothing that happens, so any recording can be seen through it.
        rules = rules.model_copy(update={"fog": self.rules.fog})
        return Replays(recording, rules, entities=entities, limits=self.spec.limits)


def recorded_rules(recording: Recording) -> Rules:
    if not recording.game.startswith("microrts:") or tuple(recording.columns) != MOVE_COLUMNS:
        raise SparringError(f"it is a recording of {recording.game!r}, not of microrts")
    try:
        return Rules.model_validate(recording.setup)
    except ValidationError as error:
        raise SparringError(f"its rules are damaged: {first_problem(error)}") from error


def _is_small(rules: Rules) -> bool:
    return rules.map.width * rules.map.height < 12 * 12


def _needs_java(players: Sequence[str]) -> bool:
    return any(name.startswith(bots.PREFIX) for name in players)


def _find_map(name: str) -> Map:
    if name.lower() in BUILT_IN:
        return BUILT_IN[name.lower()]
    path = Path(name).expanduser()
    if not path.exists() and path.suffix.lower() != ".xml":
        raise SparringError(f"Unknown microrts map {name!r}. Use {', '.join(BUILT_IN)} or the path of an XML map.")
    return read_map(path)
