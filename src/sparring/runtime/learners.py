"""Learners as their trainer sees them, wherever their workers are."""

from collections.abc import Callable, Sequence

import numpy as np

from sparring.agents.agent import Agent
from sparring.core.protocol import Game
from sparring.learning.settings import Training
from sparring.play.actor import LearnerSpec
from sparring.play.player import Player
from sparring.runtime.group import Replicas
from sparring.runtime.runner import Arrays, Runner, UpdateRequest, UpdateResult, merged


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
