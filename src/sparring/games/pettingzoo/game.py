"""A PettingZoo game behind the `Game` protocol."""

import copy
import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sparring.core import bots
from sparring.core.decision_log import DecisionLog
from sparring.core.episodes import EpisodeMatches, EpisodeReplays
from sparring.core.errors import SparringError
from sparring.core.game_settings import GameSettings
from sparring.core.names import GameName
from sparring.core.protocol import Game, Matches, Options
from sparring.core.recording import Recording
from sparring.games.pettingzoo.description import EnvDescription
from sparring.games.pettingzoo.logs import translate_log
from sparring.games.pettingzoo.probe import probe
from sparring.runtime.resources import usable_cores
from sparring.runtime.steppers import RemoteMatches, Steppers

_SLOW_SECONDS = 25e-6  # For a decision. Below this, talking to another process costs about as much as it saves.
_USUAL_COST = 2.0**-11
_FEWEST_REMOTE_SEATS = 16  # Fewer would not win back the time that workers take to start.
_MOST_SEATS = 128  # Side by side. Each match is a whole environment in memory.
_SHAPING = 0.25  # What rewards are worth beside a payoff that the game reports.


class ZooGame(Game):
    def __init__(self, name: GameName, settings: GameSettings) -> None:
        try:
            found = self._found = probe(EnvDescription(name, settings))
        except SparringError as error:
            raise SparringError(f"Cannot play {name}: {str(error).removesuffix('.')}") from error
        payoff_range = settings.payoff_range or found.payoff_range
        self.settings = settings.model_copy(update={"payoff": found.payoff, "payoff_range": payoff_range})
        self._description = EnvDescription(name, self.settings)
        # Timings wobble, and must not change a run unless the game is very slow.
        cost = max(_USUAL_COST, 2.0 ** round(math.log2(found.seconds_per_decision)))
        self.spec = dataclasses.replace(
            self._description.spec,
            kind=found.kind,
            payoff_range=payoff_range,
            decision_cost=cost,
            acts_at_once=self._description.acts_at_once,
            tick_seconds=settings.step_seconds if self._description.acts_at_once else None,
        )
        workers = settings.workers
        if workers is None:
            workers = usable_cores() if found.seconds_per_decision > _SLOW_SECONDS and usable_cores() > 1 else 0
        # Another process could not import a game that is written in the running script.
        importable = self._description.module.__name__ != "__main__" and self._description.module.__spec__ is not None
        self.steppers = workers * importable
        self._here = functools.partial(EpisodeMatches, self.spec, new_episode=self._description.new_episode)
        self._pool = Steppers(self.steppers, self._here)

    def shared_by(self, workers: int) -> "ZooGame":
        own = copy.copy(self)
        own._pool = Steppers(-(-self.steppers // workers), self._here)
        return own

    def matches(self, count: int, options: Options) -> Matches:
        worthwhile = self.settings.workers or count * self.spec.seats >= _FEWEST_REMOTE_SEATS
        if self.steppers and worthwhile and not any(map(bots.is_in_the_script, options.players)):
            return RemoteMatches(self.spec, count, options, self._pool, self._description.seat_mapping.shown_parts)
        return self._here(count, options)

    def count_for(self, count: int, players: Sequence[str]) -> int:
        return min(count, max(2, _MOST_SEATS // self.spec.seats))

    def has_player(self, name: str) -> bool:
        return name.startswith(bots.PREFIX) and bots.load_bot(name) is not None

    @property
    def recipe_defaults(self) -> dict[str, Any]:
        reported, team = self._found.payoff is not None, self.spec.seats / 2
        # A seat is paid for its side's mean reward, and the range is of the sides' totals.
        weight = team * (_SHAPING / self._found.reward_range if reported else 1 / self.spec.payoff_range)
        spirit = 1.0 if team <= 3 else 0.5  # In a crowd, a player's own part is lost in its team's.
        paid = {"reward": {"payoff": float(reported), "team_spirit": spirit, "weights": {"reward": weight}}}
        if team <= 1 or self.spec.kind != "real_time":
            return paid
        # An action that costs a little and seldom pays would die out before a team had learned when it does.
        step, kept_alive = self.settings.step_seconds, {"barrier_weight": 0.15, "final_barrier_weight": 0.01}
        learner = kept_alive | {"trace_seconds": 3 * step, "value_trace_seconds": 10 * step, "epochs": 2}
        return paid | {"learner": learner, "network": {"standardise_inputs": True}}

    def demonstrations(self, recording: Recording, entities: bool) -> EpisodeReplays:
        return EpisodeReplays(self.spec, recording, self._description.new_episode)

    def translate(self, log: DecisionLog) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return translate_log(log, self._description.seat_mapping.layout)
