"""The process of one learner."""

import contextlib

import numpy as np
import ray
from ray.exceptions import RayError

from sparring.agents.agent import Agent
from sparring.learning.learner import Learner
from sparring.learning.roles import Role
from sparring.runs.recipe import Recipe
from sparring.runtime.cluster.parcels import GameParcel
from sparring.runtime.runner import Arrays, warm_up
from sparring.runtime.workers import Workers


class LearnerHost:
    def prepare(self, parcel: GameParcel, start: Agent, recipe: Recipe) -> None:
        self._recipe, self._workers = recipe, Workers(recipe.compute).__enter__()
        warm_up(start, parcel.opened(), recipe, self._workers)

    def enlist(self, role: Role, seed: int, state: Arrays | None, latest: tuple[Agent, int] | None) -> Agent:
        """`latest` is newer than the state: the weights and version of a learner whose process died."""
        self._learner = Learner(role, self._recipe, self._workers, np.random.default_rng(seed), state)
        if latest:
            self._learner.take_over(*latest)
        return self._learner.agent

    def learn(self, rollouts: list[ray.ObjectRef], progress: float) -> tuple[int, dict[str, float], Agent, int]:
        seen = []
        for rollout in rollouts:
            with contextlib.suppress(RayError):  # Its node has died since.
                seen.append(ray.get(rollout))
        return *self._learner.learn(seen, progress), self._learner.agent, self._learner.version

    def snapshot(self, temperature: float) -> Agent:
        return self._learner.snapshot(temperature)

    def state(self) -> Arrays:
        return self._learner.state()
