"""An agent that hands each step's decisions to a model, as one batch."""

import abc
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.policy import Choices, Turn
from sparring.core.heads import ActionLayout


class Decisions(NamedTuple):
    observation: np.ndarray
    mask: np.ndarray
    condition: np.ndarray
    memory: np.ndarray
    noise: np.ndarray


class Sampled(NamedTuple):
    action: np.ndarray  # float32, with real numbers as they are.
    log_probability: np.ndarray
    value: np.ndarray
    win: np.ndarray
    memory: np.ndarray
    log_probabilities: np.ndarray | None = None  # Of every option, if that was asked for.
    features: np.ndarray | None = None


def noise_for(layout: ActionLayout, uniform: np.ndarray) -> np.ndarray:
    """What a model draws with: a uniform sample for each choice, and a standard normal one for each real number."""
    # In float32 a number just under 1 would round up to it, and draw an action past the last legal one.
    noise = uniform.clip(1e-6, 1 - 1e-6).astype(np.float32)
    if layout.reals:
        noise[:, layout.reals] = np.vectorize(NormalDist().inv_cdf, [float])(noise[:, layout.reals])
    return noise


class BatchAgent(Agent):
    @abc.abstractmethod
    def sample(self, decisions: Decisions, *, with_all_options: bool = False) -> Sampled: ...

    def act_on(self, turn: Turn, rows: np.ndarray, condition: np.ndarray, out: Choices) -> np.ndarray | None:
        step, layout = turn.step, self.architecture.layout
        seats = step.match[rows], step.seat[rows], slice(self.memory_size)
        noise = noise_for(layout, turn.uniform[rows])
        found = self.sample(Decisions(step.observation[rows], step.mask[rows], condition, turn.memory[seats], noise))
        out.action[rows], out.log_probability[rows] = layout.encoded(found.action), found.log_probability
        out.value[rows], out.win[rows], turn.memory[seats] = found.value, found.win, found.memory
        return found.features

    def chances(self, observation: np.ndarray, mask: np.ndarray, memory: np.ndarray) -> np.ndarray:
        blank, noise = np.zeros((len(mask), 0), np.float32), np.full((len(mask), 1), 0.5, np.float32)
        found = self.sample(Decisions(observation, mask, blank, memory, noise), with_all_options=True)
        assert found.log_probabilities is not None
        memory[:], odds = found.memory, np.exp(found.log_probabilities.astype(float))
        return odds / odds.sum(axis=1, keepdims=True)
