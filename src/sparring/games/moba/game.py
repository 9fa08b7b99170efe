"""The MOBA behind the `Game` protocol, and its recorded games played again."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np

from sparring.core.episodes import check_rules
from sparring.core.errors import SparringError
from sparring.core.limits import Limits
from sparring.core.names import GameName
from sparring.core.protocol import Examples, Game, GameSpec, Options, Step
from sparring.core.recording import Recording
from sparring.games.moba import features
from sparring.games.moba import tables as t
from sparring.games.moba.choices import ACTIONS
from sparring.games.moba.matches import HEADER_ROWS, MOVE_COLUMNS, WORD, MobaMatches
from sparring.games.moba.state import EVENTS

_RULES = 1  # A change to the rules needs a new number: recordings replay only under their own.
_log = logging.getLogger(__name__)


class Replays:
    def __init__(self, spec: GameSpec, size: t.Size, recording: Recording) -> None:
        check_rules(spec, recording, MOVE_COLUMNS)
        self._spec, self._size, self._recording = spec, size, recording

    def rounds(self, game: int) -> Iterator[tuple[MobaMatches, Step, np.ndarray]]:
        """Each step, with the actions that answered it."""
        moves, summary = self._recording.moves[game].astype(np.int64), self._recording.games[game]
        try:
            (high, low, *delays), rest, due = moves[:HEADER_ROWS, 1].tolist(), moves[HEADER_ROWS:], moves[:0]
            matches = MobaMatches(self._spec, self._size, 1, Options(cutoff_seconds=summary.seconds))
            matches.bind(np.zeros(1, int), [Limits(reaction_seconds=ticks * t.SECONDS_PER_TICK) for ticks in delays])
            matches.start(0, high * WORD + low, (None, None))
            while not len((step := matches.step(due[:, 1])).ended):
                due, rest = np.split(rest, [len(step.match)])
                if not np.array_equal(due[:, 0], step.seat):
                    raise ValueError
                yield matches, step, due[:, 1]
            if len(rest) or step.payoff[0] != summary.payoff:
                raise ValueError
        except ValueError as error:
            raise SparringError(f"game {game + 1} does not replay from its seed and actions") from error
        yield matches, step, rest[:, 1]

    def examples(self, game: int) -> Examples:
        found = [
            (step.observation.copy(), step.mask.copy(), actions[:, None], step.seat.copy(), step.tally[0, step.seat])
            for _, step, actions in self.rounds(game)
        ]
        return Examples(*map(np.concatenate, zip(*found, strict=True)))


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
