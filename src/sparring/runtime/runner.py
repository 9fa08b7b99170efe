"""One worker's part of training: it plays its own matches with each learner, and learns from them."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparring.agents.agent import Agent
from sparring.core.peers import Peers
from sparring.core.protocol import Game
from sparring.learning.learner import Learner
from sparring.learning.roles import Role, brief_for
from sparring.learning.schedules import Scheduled
from sparring.learning.settings import RolloutSettings, Training
from sparring.measure.tally import Tally
from sparring.models.devices import Device, use_one_core
from sparring.models.forms import player_on
from sparring.play.rollout import Actor, Lineup
from sparring.play.table import Player

Arrays = dict[str, np.ndarray]
_OPPONENTS_IN_MEMORY = 32


class Order(NamedTuple):
    learner: str
    odds: dict[str, float]  # Of meeting each opponent, by name.
    newcomers: dict[str, Player]  # The opponents among those that the workers do not hold yet.
    progress: float  # From 0 to 1. It sets the scheduled rates.


class Update(NamedTuple):
    steps: int
    game_seconds: float
    results: dict[str, Tally]  # By opponent.
    figures: dict[str, float]  # The first worker's, as a sample of them all.

    @property
    def total(self) -> Tally | None:
        return functools.reduce(Tally.plus, self.results.values()) if self.results else None


def merged(updates: Sequence[Update]) -> Update:
    results: dict[str, Tally] = {}
    for update in updates:
        for name, tally in update.results.items():
            results[name] = results[name].plus(tally) if name in results else tally
    return updates[0]._replace(game_seconds=sum(update.game_seconds for update in updates), results=results)


class _Enlisted(NamedTuple):
    role: Role
    seed: int
    learner: Learner
    actor: Actor


class Runner:
    def __init__(self, peers: Peers, game: Game, recipe: Training, precision: str, samples: Sequence[Agent]) -> None:
        """It first runs a little of everything with the `samples`, so that no budget is spent in the compiler."""
        use_one_core()
        self._game, self._device = game, Device.named(peers.device, precision)
        self._enlisted: dict[str, _Enlisted] = {}
        self._opponents: dict[str, tuple[Player, Player]] = {}  # As given, and on the device. The latest used is last.
        self._peers = Peers()
        still = recipe.learner.model_copy(update={"learning_rate": 0.0})
        self._recipe = recipe.model_copy(update={"rollout": RolloutSettings(matches=1, decisions=32), "learner": still})
        for agent in samples:
            self.enlist(Role("", agent, agent), 0)
            self.update(Order("", {"": 1.0}, {}, 0.0))
        self._peers, self._recipe, self._enlisted = peers, recipe, {}

    def enlist(self, role: Role, seed: int, state: Arrays | None = None) -> None:
        """Start a learner, or start it again."""
        learning, playing = np.random.default_rng([seed, self._peers.rank]).spawn(2)
        learner = Learner(role, self._recipe, self._peers, self._device, learning)
        if state:
            learner.restore(state)
        brief = brief_for(role, self._game, self._recipe, self._peers.count)
        self._enlisted[role.name] = _Enlisted(role, seed, learner, Actor(self._game, learner.agent, brief, playing))

    def update(self, order: Order) -> Update:
        """One rollout, and learning from it."""
        *_, learner, actor = self._enlisted[order.learner]
        self._admit(order)
        spirit = Scheduled.at(self._recipe, order.progress).team_spirit
        rollout = actor.roll(Lineup(order.learner, learner.agent, order.odds, self._player, spirit, learner.version))
        steps, figures = learner.learn(rollout.experience, order.progress)
        return Update(steps, rollout.game_seconds, rollout.outcomes.by_opponent(), figures)

    def learner(self, name: str) -> Learner:
        return self._enlisted[name].learner

    def learner_states(self) -> dict[str, Arrays]:
        return {name: each.learner.state() for name, each in self._enlisted.items()}

    def knows(self, name: str) -> bool:
        return name in self._enlisted or name in self._opponents

    def _admit(self, order: Order) -> None:
        self._opponents |= {name: (new, player_on(self._device, new)) for name, new in order.newcomers.items()}
        wanted = [name for name in order.odds if name in self._opponents]
        self._opponents |= {name: self._opponents.pop(name) for name in wanted}
        for name in list(self._opponents)[: -max(_OPPONENTS_IN_MEMORY, len(wanted))]:
            del self._opponents[name]

    def _player(self, name: str) -> Player:
        if name in self._enlisted:
            return Player(name, self.learner(name).agent, limits=self._game.spec.limits)
        return self._opponents[name][1]

    def state(self) -> tuple[list[tuple[Role, int, Arrays]], dict[str, Player]]:
        """With new seeds, so that the games so far are not played again."""
        learners = [
            (role, seed + learner.version, learner.state()) for role, seed, learner, _ in self._enlisted.values()
        ]
        return learners, {name: given for name, (given, _) in self._opponents.items()}

    def restore(self, state: tuple[list[tuple[Role, int, Arrays]], dict[str, Player]]) -> None:
        for learner in state[0]:
            self.enlist(*learner)
        self._opponents = {name: (given, player_on(self._device, given)) for name, given in state[1].items()}
