"""A trained policy with fixed weights."""

import abc
from typing import Self

import numpy as np

from sparring.agents.architecture import Architecture
from sparring.agents.policy import Choices, Policy, Turn

Weights = dict[str, np.ndarray]


class Agent(Policy):
    can_learn = True  # Whether its model can be built here.
    gives_features = False  # Whether `act_on` returns them, which saves a critic a pass through the network.

    def __init__(self, architecture: Architecture, weights: Weights, temperature: float = 1.0) -> None:
        """Copies the weights, so that later training cannot change this agent. Logits are divided by `temperature`."""
        self.architecture, self.temperature = architecture, temperature
        self.weights = {name: np.array(array, np.float32) for name, array in weights.items()}
        if not all(np.isfinite(array).all() for array in self.weights.values()):
            raise ValueError("some weights are not finite")
        self.memory_size, self.reads_entities = architecture.memory_size, architecture.entities is not None

    def __reduce__(self) -> tuple:
        """To another process of a cluster it sends only what it is built from."""
        return type(self), (self.architecture, self.weights, self.temperature)

    def act(self, turn: Turn, rows: np.ndarray, out: Choices) -> None:
        self.act_on(turn, rows, np.zeros((len(rows), 0), np.float32), out)

    @abc.abstractmethod
    def act_on(self, turn: Turn, rows: np.ndarray, condition: np.ndarray, out: Choices) -> np.ndarray | None:
        """`condition` has a row for each of `rows`: see `Architecture.condition`. It may return what its heads read."""

    def at_temperature(self, temperature: float) -> Self:
        return type(self)(self.architecture, self.weights, temperature)

    def at_rating(self, rating: float) -> Self:
        """The skill weights are kept relative to the present level, so a level can be chosen again."""
        shift = (self.architecture.skill_shares(np.array([rating])) @ self.weights["skill"])[0]
        moved = {"biases.0": self.weights["biases.0"] + shift, "skill": self.weights["skill"] - shift}
        return type(self)(self.architecture, self.weights | moved, self.temperature)


class Instructed(Policy):
    """An agent that is given one strategy, or one coach, or both, in every game."""

    def __init__(self, agent: Agent, z: np.ndarray | None, multipliers: np.ndarray | None) -> None:
        self.agent, self._z, self._multipliers = agent, z, multipliers
        self.memory_size, self.reads_entities = agent.memory_size, agent.reads_entities

    def act(self, turn: Turn, rows: np.ndarray, out: Choices) -> None:
        step, shape, strategy = turn.step, self.agent.architecture, None
        if shape.strategy and self._z is not None:
            counts = step.tally[step.match[rows], step.seat[rows]][:, shape.strategy.columns(turn.spec.events)]
            strategy = shape.strategy.condition(np.tile(self._z, (len(rows), 1)), counts)
        multipliers = None if self._multipliers is None else np.tile(self._multipliers, (len(rows), 1))
        self.agent.act_on(turn, rows, shape.condition(len(rows), strategy, multipliers), out)


def agent_in(policy: Policy | None) -> Agent | None:
    return policy.agent if isinstance(policy, Instructed) else policy if isinstance(policy, Agent) else None
