"""What it takes to play a seat: the `Policy` interface, and the policies that need no network."""

import abc
from typing import NamedTuple

import numpy as np

from sparring.core.bots import Bot
from sparring.core.protocol import GameSpec, Step


class Turn(NamedTuple):
    spec: GameSpec
    step: Step
    uniform: np.ndarray  # [decisions, heads]: samples from [0, 1), to draw actions with.
    memory: np.ndarray  # float32 [matches, seats, size]: each policy's own, and zeros when its match begins.


class Choices(NamedTuple):
    """One row for each decision of a step."""

    action: np.ndarray  # int64 [decisions, heads]
    log_probability: np.ndarray  # float32 [decisions, heads]
    value: np.ndarray  # float32 [decisions]
    win: np.ndarray  # float32 [decisions]: the expected payoff, from an agent with a win head.

    @classmethod
    def empty(cls, count: int, heads: int) -> "Choices":
        return cls(np.zeros((count, heads), np.int64), np.zeros((count, heads), np.float32), *np.zeros((2, count), "f"))


class Policy(abc.ABC):
    memory_size = 0
    reads_entities = False
    is_local = False  # Whether it cannot be copied to another process.

    @abc.abstractmethod
    def act(self, turn: Turn, rows: np.ndarray, out: Choices) -> None:
        """Fill the given rows of `out` with legal actions."""

    def chances(self, observation: np.ndarray, mask: np.ndarray, memory: np.ndarray) -> np.ndarray | None:
        """The probabilities [rows, actions] in a game with one head, if known. Updates `memory` [rows, size]."""
        return None


class Caller(Policy):
    """Stands in the seats whose actions the calling code chooses: a learner's, or a person's."""

    def __init__(self, memory_size: int = 0) -> None:
        self.memory_size = memory_size

    def act(self, turn: Turn, rows: np.ndarray, out: Choices) -> None:
        """The rows are left as they are."""


class RandomPolicy(Policy):
    def act(self, turn: Turn, rows: np.ndarray, out: Choices) -> None:
        out.action[rows], choices = turn.spec.layout.at_random(turn.step.mask[rows], turn.uniform[rows])
        out.log_probability[rows] = -np.log(choices)

    def chances(self, observation: np.ndarray, mask: np.ndarray, memory: np.ndarray) -> np.ndarray:
        return mask / mask.sum(axis=1, keepdims=True)


class BotPolicy(Policy):
    """The user's function, in a game that does not run it itself. It sees what an agent sees."""

    is_local = True  # It may rely on anything in the user's process.

    def __init__(self, bot: Bot) -> None:
        self._bot = bot

    def act(self, turn: Turn, rows: np.ndarray, out: Choices) -> None:
        step, random = turn.step, np.random.default_rng(turn.uniform[rows[0]].view(np.uint64))
        for row in rows.tolist():
            observation, mask = step.observation[row, : turn.spec.observation_size], step.mask[row]
            answer = self._bot.answer(observation.copy, mask, int(step.seat[row]), lambda: None, random)
            out.action[row] = self._bot.parts(answer, mask, turn.spec.layout, random)
