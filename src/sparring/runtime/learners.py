"""Learners as their trainer sees them, wherever their workers are."""

from collections.abc import Callable, Sequence

import numpy as np

from sparring.agents.agent import Agent
from sparring.core.protocol import Game
from sparring.learning.roles import Role
from sparring.learning.settings import Training
from sparring.play.table import Player
from sparring.runtime.group import Replicas
from sparring.runtime.runner import Arrays, Order, Runner, Update, merged


class Learners:
    def __init__(self, games: Replicas[Game], recipe: Training, precision: str, samples: Sequence[Agent]) -> None:
        """`samples` has an agent of each architecture that will learn."""
        self._runners = games.group.replicate(Runner, games, recipe, precision, samples)

    def enlist(self, role: Role, random: np.random.Generator, state: Arrays | None = None) -> None:
        self._runners.call(Runner.enlist, role, int(random.integers(1 << 62)), state)

    def update(self, name: str, odds: dict[str, float], player_of: Callable[[str], Player], progress: float) -> Update:
        """An opponent that is no learner is looked up and sent once, and the workers keep it while it is in use."""
        newcomers = {other: player_of(other) for other in odds if not self._runners.local.knows(other)}
        return self._runners.call(Runner.update, Order(name, odds, newcomers, progress), merge=merged)

    def snapshot(self, name: str, temperature: float = 1.0, *, averaged: bool = True) -> Agent:
        return self._runners.local.learner(name).snapshot(temperature, averaged=averaged)

    def states(self) -> dict[str, Arrays]:
        return self._runners.local.learner_states()

    def disband(self) -> None:
        self._runners.drop()
