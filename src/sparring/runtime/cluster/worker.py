"""A rollout worker: one process, one core, and no torch unless an agent needs it."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import ray

from sparring.agents.agent import Agent
from sparring.core.limits import Limits
from sparring.play.rollout import Actor, Brief, Experience, Lineup, Outcomes
from sparring.play.table import Player
from sparring.runtime.cluster.parcels import GameParcel
from sparring.runtime.threads import one_thread_each

_AGENTS_IN_MEMORY = 32


class Order(NamedTuple):
    name: str
    brief: Brief
    seed: int  # It changes when the learner starts again.
    players: dict[str, tuple[ray.ObjectRef, Limits | None]]  # The learner, and the opponents in `odds`.
    odds: dict[str, float]
    team_spirit: float
    version: int


class RolloutWorker:
    def __init__(self, number: int) -> None:
        self._number, self._actors = number, dict[str, tuple[tuple[int, int], Actor]]()
        self._agent: Callable[[ray.ObjectRef], Any] = functools.lru_cache(_AGENTS_IN_MEMORY)(ray.get)

    def prepare(self, parcel: GameParcel, start: Agent, brief: Brief) -> None:
        """Compile before taking any work."""
        self._game, self._one_thread = parcel.opened(), one_thread_each()
        actor = Actor(self._game, start, brief._replace(places=1, decisions=16), np.random.default_rng(0))
        actor.roll(Lineup("", start, {"": 1.0}, Player))

    def roll(self, order: Order) -> tuple[Experience, tuple[Outcomes, float]]:
        """The first goes from here to the learner, and the second to the league."""

        def player_of(name: str) -> Player:
            reference, limits = order.players[name]
            return Player(name, self._agent(reference), limits=limits)

        agent, wanted = self._agent(order.players[order.name][0]), (order.seed, order.brief.decisions)
        # When workers come or go, each one's share changes, and its games in progress start afresh.
        if self._actors.get(order.name, [None])[0] != wanted:
            random = np.random.default_rng([order.seed, self._number, order.version])
            self._actors[order.name] = wanted, Actor(self._game, agent, order.brief, random)
        lineup = Lineup(order.name, agent, order.odds, player_of, order.team_spirit, order.version)
        experience, outcomes, game_seconds = self._actors[order.name][1].roll(lineup)
        return experience, (outcomes, game_seconds)
