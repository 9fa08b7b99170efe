"""The imitation stage: one network learns every style and skill level, told apart by biases on its first layer."""

import functools
import itertools
from collections import Counter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.agents.agent import Agent
from sparring.agents.storage import new_agent
from sparring.core.heads import first_options
from sparring.learning.batches import make_batch
from sparring.learning.demos import Demos, Lessons
from sparring.learning.imitation_loop import warmed_and_decayed
from sparring.learning.optimiser import Descent
from sparring.learning.settings import Training
from sparring.learning.windows import Windows
from sparring.measure.scores import wilson_interval
from sparring.models.network import Network
from sparring.runs.run_folder import Matching
from sparring.runtime.workers import Workers

_EXAMPLES_PER_ROUND, _BYTES_PER_ROUND = 1 << 17, 1 << 28
_HELD_OUT_DECISIONS = 100_000
_GAMES_PER_WORKER = 4
_SHOWN_THEIR_Z = 0.5  # Of the examples. The styles are learned from the rest.
_GAMES_FOR_STRATEGIES = 1000


class Round(NamedTuple):
    lessons: Lessons
    condition: np.ndarray
    windows: Windows  # Of one row each, unless the network has an LSTM.


class Imitator:
    def __init__(self, demos: Demos, network: Network, recipe: Training, workers: Workers) -> None:
        self._demos, self._network, self._recipe, self._workers = demos, network.to(workers.device), recipe, workers
        self._settings, self._architecture = recipe.imitation, network.architecture
        shape = (len(demos.styles), self._architecture.hidden[0])
        self._styles = torch.zeros(shape, device=workers.device, requires_grad=True)
        parameters = [*network.parameters(), self._styles]
        self.descent = Descent(parameters, workers, max_norm=1.0, weight_decay=self._settings.weight_decay)
        order = np.random.default_rng(recipe.seed).permutation(len(demos))
        held_out = int(self._settings.held_out * len(demos))
        self._held_out, self._training = order[:held_out], order[held_out:]

    def epochs_in(self, games: float) -> float:
        return games / len(self._training)

    def replay_next(self, games_seen: int, random: np.random.Generator) -> tuple[Round, int]:
        """Enough of the games that come next for a well-mixed round of training, and how many games that took."""
        lessons, games = self._replay(np.roll(self._training, -games_seen), _EXAMPLES_PER_ROUND)
        condition, shape = np.zeros((len(lessons.style), 0), np.float32), self._architecture.strategy
        if shape:
            thread = np.cumsum(lessons.is_last) - lessons.is_last
            draws = random.random((3, int(lessons.is_last.sum())))[:, thread]
            keep = (self._recipe.strategy.keep_order, self._recipe.strategy.keep_made)
            shown = [
                (draws[0] < _SHOWN_THEIR_Z) & (draw < chance) for draw, chance in zip(draws[1:], keep, strict=True)
            ]
            condition = shape.condition(shape.masked(lessons.z, *shown), lessons.counts)
            # Otherwise the style would explain the build order, and the network could ignore z.
            start = self._demos.styles.index(self._settings.start_from or self._demos.styles[0])
            lessons = lessons._replace(style=np.where(condition.any(1), start, lessons.style))
        return Round(lessons, condition, self._windows(lessons, self._recipe.learner.window)), games

    def _replay(self, numbers: np.ndarray, enough: int) -> tuple[Lessons, int]:
        found: list[Lessons] = []
        rows = size = 0
        while len(found) < len(numbers) and rows < enough and size < _BYTES_PER_ROUND:
            # Short games are taken in larger helpings.
            helping = max(_GAMES_PER_WORKER * self._workers.count, 4096 * len(found) // (rows + 1))
            parts = np.array_split(numbers[len(found) : len(found) + helping], self._workers.count)
            more = list(itertools.chain(*self._workers.map(lambda part: list(map(self._demos.lessons, part)), parts)))
            rows += sum(len(part.style) for part in more)
            size += sum(part.observation.nbytes + part.mask.nbytes for part in more)
            found += more
        return Lessons(*self._workers.map(np.concatenate, zip(*found, strict=True))), len(found)

    def _windows(self, lessons: Lessons, length: int) -> Windows:
        rows = np.arange(len(lessons.style))
        if not self._architecture.lstm:
            return Windows(rows, np.ones_like(rows))
        age = rows - np.maximum.accumulate(np.where(np.roll(lessons.is_last, 1), rows, 0))
        return Windows(rows, np.diff(np.flatnonzero(age % length == 0), append=len(rows)))

    def batches(self, material: Round, random: np.random.Generator) -> list[Windows]:
        rows, units = len(material.windows.rows), len(material.windows.lengths)
        if not rows:
            return []
        return material.windows.take(random.permutation(units)).split(min(units, -(-rows // self._settings.batch)))

    def learn(self, material: Round, batch: Windows, progress: float) -> float:
        """Take one step, at a rate that warms up and then falls to 0 as `progress` reaches 1. Returns the loss."""
        shards = batch.split(min(self._workers.shards, len(batch.lengths)))
        rate = self._settings.learning_rate * warmed_and_decayed(progress)
        return float(self.descent.step(functools.partial(self._loss, material, shards), len(shards), rate))

    def _loss(self, material: Round, shards: list[Windows], shard: int) -> tuple[Tensor, Tensor]:
        log_probabilities, chosen = self._predict(material, shards[shard])
        loss = -log_probabilities.gather(1, chosen).sum(1).mean()
        return loss, loss

    def _predict(self, material: Round, windows: Windows) -> tuple[Tensor, Tensor]:
        lessons, rows, device = material.lessons, windows.rows, self._workers.device
        inputs, chosen = make_batch(self._architecture, (*lessons[:3], material.condition), rows, device)
        which = torch.nn.functional.one_hot(torch.from_numpy(lessons.style[rows]).to(device), len(self._styles))
        bias = which.float() @ self._styles
        if self._architecture.ratings:
            shares = torch.from_numpy(self._architecture.skill_shares(lessons.rating[rows])).to(device)
            bias = bias + shares @ self._network.skill
        lengths = torch.from_numpy(windows.lengths).to(device)
        return self._network(inputs._replace(lengths=lengths, bias=bias)).log_probabilities, chosen

    def held_out_matching(self) -> dict[str, Matching]:
        """For each style, and for the decisions nearest to each skill level. Every part of an action must match."""
        if not len(self._held_out):
            return {}
        lessons, _ = self._replay(self._held_out, _HELD_OUT_DECISIONS)
        material = Round(lessons, np.zeros((len(lessons.style), 0), np.float32), self._windows(lessons, 1 << 30))

        @torch.no_grad()
        def hits_in(windows: Windows) -> np.ndarray:
            log_probabilities, chosen = self._predict(material, windows)
            heads = self._architecture.heads
            parts = log_probabilities.split(list(heads), dim=1) if len(heads) > 1 else [log_probabilities]
            likeliest = torch.stack([part.argmax(1) for part in parts], 1).cpu().numpy() + first_options(heads)
            return (likeliest == chosen.cpu().numpy()).all(1)

        units = len(material.windows.lengths)
        if not units:
            return {}
        hits = np.concatenate(
            self._workers.map(hits_in, material.windows.split(min(units, 1 + len(lessons.style) // 2048)))
        )
        groups = {style: lessons.style == index for index, style in enumerate(self._demos.styles)}
        if levels := self._architecture.ratings:
            nearest = np.abs(lessons.rating[:, None] - levels).argmin(1)
            groups |= {
                f"rating {level:g}": (nearest == n) & ~np.isnan(lessons.rating) for n, level in enumerate(levels)
            }
        found = {name: (float(hits[rows].mean()), int(rows.sum())) for name, rows in groups.items() if rows.any()}
        return {name: Matching(share, wilson_interval(share, count), count) for name, (share, count) in found.items()}

    def strategies(self) -> list[tuple[list[int], int]]:
        """Each z in a sample of the demos, and how often it was played."""
        if not self._architecture.strategy:
            return []

        def played(number: int) -> list[tuple[int, ...]]:
            lessons = self._demos.lessons(number)
            return list(map(tuple, lessons.z[lessons.is_last].tolist()))

        counts = Counter(itertools.chain(*self._workers.map(played, self._training[:_GAMES_FOR_STRATEGIES])))
        return [(list(z), count) for z, count in counts.most_common()]

    def clones(self) -> dict[str, Agent]:
        """An ordinary agent for each style, at the recipe's skill level."""
        weights, levels, clones = self._network.arrays(), self._architecture.ratings, {}
        for style, bias in zip(self._demos.styles, self._styles.detach().cpu().numpy(), strict=True):
            clone = new_agent(self._architecture, weights | {"biases.0": weights["biases.0"] + bias})
            rating = self._settings.rating
            clones[style] = clone.at_rating(levels[-1] if rating is None else rating) if levels else clone
        return clones
