"""The imitation stage: one network learns every style in the demos, told apart by a bias on its first layer."""

import functools

import numpy as np
import torch
from torch import Tensor

from sparring.agents.agent import Agent
from sparring.agents.network import Network
from sparring.learning.losses import chosen
from sparring.training.demos import Demos, StyledExamples
from sparring.training.descent import Descent, gather
from sparring.training.recipe import Imitation
from sparring.training.workers import Workers

_EXAMPLES_PER_ROUND = 1 << 17
_MOST_HELD_OUT_GAMES = 200
_GAMES_PER_WORKER = 4


class Imitator:
    def __init__(self, demos: Demos, network: Network, settings: Imitation, workers: Workers, seed: int) -> None:
        self._demos, self._network, self._settings, self._workers = demos, network, settings, workers
        shape = (len(demos.styles), network.architecture.hidden[0])
        self._styles = torch.zeros(shape, device=workers.device, requires_grad=True)
        parameters = [*network.parameters(), self._styles]
        self.descent = Descent(parameters, workers, max_norm=1.0, weight_decay=settings.weight_decay)
        order = np.random.default_rng(seed).permutation(len(demos))
        held_out = min(int(settings.held_out * len(demos)), _MOST_HELD_OUT_GAMES)
        self._held_out, self._training = order[:held_out], order[held_out:]

    def epochs_in(self, games: float) -> float:
        return games / len(self._training)

    def replay_next(self, games_seen: int) -> tuple[StyledExamples, int]:
        """Enough of the games that come next for a well-mixed round of training, and how many games that took."""
        found: list[StyledExamples] = []
        while len(found) < len(self._training) and sum(len(part.action) for part in found) < _EXAMPLES_PER_ROUND:
            turns = games_seen + len(found) + np.arange(_GAMES_PER_WORKER * self._workers.count)
            found += self._workers.map(self._demos.examples, self._training.take(turns, mode="wrap"))
        return StyledExamples(*self._workers.map(np.concatenate, zip(*found, strict=True))), len(found)

    def batches(self, examples: StyledExamples, random: np.random.Generator) -> list[np.ndarray]:
        count = len(examples.action)
        return np.array_split(random.permutation(count), -(-count // self._settings.batch)) if count else []

    def learn(self, examples: StyledExamples, rows: np.ndarray, progress: float) -> float:
        """Take one step, at a rate that warms up and then falls to 0 as `progress` reaches 1. Returns the loss."""
        shards = np.array_split(rows, min(self._workers.shards, len(rows)))
        rate = self._settings.learning_rate * min(0.1 + 30 * progress, max(0.0, 1 - progress))
        return float(self.descent.step(functools.partial(self._loss, examples, shards), len(shards), rate))

    def _loss(self, examples: StyledExamples, shards: list[np.ndarray], shard: int) -> tuple[Tensor, Tensor]:
        log_probabilities, action = self._predict(examples, shards[shard])
        loss = -chosen(log_probabilities, action).mean()
        return loss, loss

    def _predict(self, examples: StyledExamples, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        observation, mask, action, style = gather(examples, rows, self._workers.device)
        which = torch.nn.functional.one_hot(style, len(self._styles)).float()
        return self._network(observation, mask, which @ self._styles)[0], action

    def held_out_accuracy(self) -> dict[str, float]:
        """For each style, the share of its decisions in unseen games that are the network's likeliest."""

        def count(number: int) -> np.ndarray:
            examples = self._demos.examples(number)
            with torch.no_grad():
                log_probabilities, action = self._predict(examples, np.arange(len(examples.action)))
            hits = (log_probabilities.argmax(1) == action).cpu().numpy()
            return np.stack([np.bincount(examples.style, weights, len(self._styles)) for weights in (hits, None)])

        hits, seen = sum(self._workers.map(count, self._held_out), np.zeros((2, len(self._styles))))
        return {style: hits[index] / seen[index] for index, style in enumerate(self._demos.styles) if seen[index]}

    def clones(self) -> dict[str, Agent]:
        return {style: self._network.frozen(bias) for style, bias in zip(self._demos.styles, self._styles, strict=True)}
