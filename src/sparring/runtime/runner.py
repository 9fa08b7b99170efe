"""A runner is one worker's part of training. `Learners` is all the runners, as the trainer sees them."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sparring.agents.agent import Agent
from sparring.core.peers import Peers
from sparring.core.protocol import Game
from sparring.learning.learner import Learner
from sparring.learning.loop import collect, learn
from sparring.learning.schedules import Scheduled
from sparring.learning.settings import Training
from sparring.measure.scores import Tally
from sparring.models.devices import Device, use_one_core
from sparring.models.symmetry import tied_weights
from sparring.models.torch_agent import player_on
from sparring.play.actor import Actor, LearnerSpec, RolloutPlan
from sparring.play.player import Player
from sparring.play.settings import RolloutSettings
from sparring.runtime.group import Replicas

Arrays = dict[str, np.ndarray]
_OPPONENTS_IN_MEMORY = 32


class UpdateRequest(NamedTuple):
    learner: str
    odds: dict[str, float]  # Of meeting each opponent, by name.
    newcomers: dict[str, Player]  # The opponents among those that the workers do not hold yet.
    progress: float  # From 0 to 1. It sets the scheduled rates.


class UpdateResult(NamedTuple):
    steps: int
    game_seconds: float
    results: dict[str, Tally]  # By opponent.
    figures: dict[str, float]  # The first worker's, as a sample of them all.

    @property
    def total(self) -> Tally | None:
        return functools.reduce(Tally.plus, self.results.values()) if self.results else None


def merged(updates: Sequence[UpdateResult]) -> UpdateResult:
    results: dict[str, Tally] = {}
    for update in updates:
        for name, tally in update.results.items():
            results[name] = results[name].plus(tally) if name in results else tally
    return updates[0]._replace(game_seconds=sum(update.game_seconds for update in updates), results=results)


class _Entry(NamedTuple):
    spec: LearnerSpec
    seed: int
    learner: Learner
    actor: Actor


class Runner:
    def __init__(self, peers: Peers, game: Game, recipe: Training, precision: str, samples: Sequence[Agent]) -> None:
        """It first runs a little of everything with the `samples`, so that no budget is spent in the compiler."""
        use_one_core()
        self._game, self._device = game, Device.named(peers.device, precision)
        self._entries: dict[str, _Entry] = {}
        self._opponents: dict[str, tuple[Player, Player]] = {}  # As given, and on the device. The latest used is last.
        self._peers = Peers()
        still = recipe.learner.model_copy(update={"learning_rate": 0.0})
        self._recipe = recipe.model_copy(update={"rollout": RolloutSettings(matches=1, decisions=32), "learner": still})
        for agent in samples:
            self.add_learner(LearnerSpec("", agent, agent), 0)
            self.update(UpdateRequest("", {"": 1.0}, {}, 0.0))
        self._peers, self._recipe, self._entries = peers, recipe, {}

    def add_learner(self, spec: LearnerSpec, seed: int, state: Arrays | None = None) -> None:
        """Start a learner, or start it again."""
        learning, playing = np.random.default_rng([seed, self._peers.rank]).spawn(2)
        ties = tied_weights(self._game, spec.start.architecture)
        learner = Learner(spec, self._recipe, self._peers, self._device, learning, ties)
        if state:
            learner.restore(state)
        settings = self._recipe.learner
        actor = Actor(
            self._game,
            spec,
            self._recipe,
            playing,
            workers=self._peers.count,
            other_view=settings.value_sees_opponent,
            taught_share=settings.kl_sample,
        )
        self._entries[spec.name] = _Entry(spec, seed, learner, actor)

    def update(self, request: UpdateRequest) -> UpdateResult:
        """One rollout, and learning from it."""
        *_, learner, actor = self._entries[request.learner]
        self._admit(request)
        spirit = Scheduled.at(self._recipe, request.progress).team_spirit
        rollout = collect(actor, RolloutPlan(learner.agent, request.odds, self._player, spirit, learner.version))
        steps, figures = learn(learner, rollout.experience, request.progress)
        return UpdateResult(steps, rollout.game_seconds, rollout.outcomes.by_opponent(), figures)

    def learner(self, name: str) -> Learner:
        return self._entries[name].learner

    def learner_states(self) -> dict[str, Arrays]:
        return {name: each.learner.state() for name, each in self._entries.items()}

    def knows(self, name: str) -> bool:
        return name in self._entries or name in self._opponents

    def _admit(self, request: UpdateRequest) -> None:
        self._opponents |= {name: (new, player_on(self._device, new)) for name, new in request.newcomers.items()}
        wanted = [name for name in request.odds if name in self._opponents]
        self._opponents |= {name: self._opponents.pop(name) for name in wanted}
        for name in list(self._opponents)[: -max(_OPPONENTS_IN_MEMORY, len(wanted))]:
            del self._opponents[name]

    def _player(self, name: str) -> Player:
        if name in self._entries:
            return Player(name, self.learner(name).agent, limits=self._game.spec.limits)
        return self._opponents[name][1]

    def state(self) -> tuple[list[tuple[LearnerSpec, int, Arrays]], dict[str, Player]]:
        """With new seeds, so that the games so far are not played again."""
        learners = [
            (spec, seed + learner.version, learner.state()) for spec, seed, learner, _ in self._entries.values()
        ]
        return learners, {name: given for name, (given, _) in self._opponents.items()}

    def restore(self, state: tuple[list[tuple[LearnerSpec, int, Arrays]], dict[str, Player]]) -> None:
        for learner in state[0]:
            self.add_learner(*learner)
        self._opponents = {name: (given, player_on(self._device, given)) for name, given in state[1].items()}


class Learners:
    def __init__(self, games: Replicas[Game], recipe: Training, precision: str, samples: Sequence[Agent]) -> None:
        """`samples` has an agent of each architecture that will learn."""
        self._runners = games.group.replicate(Runner, games, recipe, precision, samples)

    def add_learner(self, spec: LearnerSpec, random: np.random.Generator, state: Arrays | None = None) -> None:
        self._runners.call(Runner.add_learner, spec, int(random.integers(1 << 62)), state)

    def update(
        self, name: str, odds: dict[str, float], player_of: Callable[[str], Player], progress: float
    ) -> UpdateResult:
        """An opponent that is no learner is looked up and sent once, and the workers keep it while it is in use."""
        newcomers = {other: player_of(other) for other in odds if not self._runners.local.knows(other)}
        return self._runners.call(Runner.update, UpdateRequest(name, odds, newcomers, progress), merge=merged)

    def snapshot(self, name: str, temperature: float = 1.0, *, averaged: bool = True) -> Agent:
        return self._runners.local.learner(name).snapshot(temperature, averaged=averaged)

    def states(self) -> dict[str, Arrays]:
        return self._runners.local.learner_states()

    def close(self) -> None:
        self._runners.drop()
