"""The MOBA behind the `Game` protocol."""

import logging
from pathlib import Path
from typing import Any, Self

from sparring.core.errors import SparringError
from sparring.core.limits import Limits
from sparring.core.names import GameName
from sparring.core.protocol import Game, GameSpec, Options
from sparring.core.recording import Recording
from sparring.games.moba import features
from sparring.games.moba import tables as t
from sparring.games.moba.choices import ACTIONS
from sparring.games.moba.matches import MOVE_COLUMNS, MobaMatches
from sparring.games.moba.replay import Replays
from sparring.games.moba.state import EVENTS

_RULES = 1  # A change to the rules needs a new number: recordings replay only under their own.
_log = logging.getLogger(__name__)


class Moba(Game):
    recipe, champions, viewer = "five", Path(__file__).with_name("champions"), f"{__package__}.viewer:MobaSession"

    def __init__(self, size: str = "3v3", limits: Limits | None = None) -> None:
        self._size_name, self.size = size, t.SIZES[size]
        self.spec = GameSpec(
            name=f"moba:{size}",
            variant=f"moba:{size}, rules {_RULES}",
            wider_variant=f"moba:3v3, rules {_RULES}",
            interface=features.INTERFACE,
            observation_size=features.OBSERVATION_SIZE,
            observation_scale=1 / features.ONE,
            observation_type="int8",
            heads=(ACTIONS,),
            kind=None,
            sides=(0,) * self.size.heroes + (1,) * self.size.heroes,
            events=EVENTS,
            scripted=("scripted",),
            move_columns=MOVE_COLUMNS,
            random_openings=True,
            tick_seconds=t.SECONDS_PER_TICK,
            limits=limits,
        )

    @classmethod
    def from_name(cls, name: GameName) -> Self:
        size = name.variant.lower() or "3v3"
        if size not in t.SIZES:
            raise SparringError(f"Unknown moba size {name.variant!r}. Use {', '.join(t.SIZES)}.")
        if name.parameters:
            raise SparringError(f"moba has no parameters, but was given {next(iter(name.parameters))!r}.")
        return cls(size)

    def under(self, limits: Limits) -> "Moba":
        if limits.camera or limits.click_error:
            _log.warning("%s has no camera and no clicks, so only the caps and the delay apply.", self.spec.name)
        return Moba(self._size_name, limits)

    def matches(self, count: int, options: Options) -> MobaMatches:
        return MobaMatches(self.spec, self.size, count, options)

    def demonstrations(self, recording: Recording, entities: bool) -> Replays:
        return Replays(self.spec, self.size, recording)

    @property
    def champions_weakness(self) -> str | None:
        if self.size.heroes > 1:
            return None
        return "It was trained on 3v3, and in 1v1 it loses about nine games in ten to `scripted`."

    @property
    def recipe_defaults(self) -> dict[str, Any]:
        heroes = self.size.heroes
        return {
            "network": {"hidden": [192, 128]},
            "rollout": {"matches": 192 // heroes, "decisions": 16384},
            "learner": {"batch": 1024, "learning_rate": 1.5e-3, "trace_seconds": 3, "value_trace_seconds": 10},
            "reward": {
                "payoff": 2,
                # Gold earns nothing, so a last hit is paid once. Buildings count for a whole team, which shares them.
                "weights": {
                    **{"last_hit": 0.3, "deny": 0.15, "kill": 0.3, "death": -1.5, "experience": 0.001},
                    **{"hero_damage": 0.4, "damage_taken": -0.2},
                    **{"building_damage": 1.0 * heroes, "tower": 0.5 * heroes},
                },
            },
        }
