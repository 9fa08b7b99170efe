"""The imitation stage: one network learns every style and skill level, told apart by biases on its first layer."""

import itertools
from collections import Counter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.agents.agent import Agent
from sparring.agents.storage import new_agent
from sparring.core.heads import first_options
from sparring.core.peers import Peers
from sparring.learning.batches import make_batch, moved_to
from sparring.learning.demos import Demos, Lessons
from sparring.learning.imitation_loop import Round, Student
from sparring.learning.optimiser import Optimiser
from sparring.learning.settings import Training
from sparring.learning.windows import Windows
from sparring.measure.scores import Matching, cluster_sums, share_of
from sparring.models.devices import Device, use_one_core
from sparring.models.forms import trainable

_EXAMPLES_PER_ROUND, _BYTES_PER_ROUND = 1 << 16, 1 << 27  # For each worker.
_HELD_OUT_DECISIONS = 100_000
_FIRST_GAMES = 4  # For each worker, to find out how long games are.
_SHOWN_THEIR_Z = 0.5  # Of the examples. The styles are learned from the rest.
_GAMES_FOR_STRATEGIES = 1000


class _Material(NamedTuple):
    """On the network's device."""

    columns: list[Tensor]  # Observations, masks, actions and conditions.
    style: Tensor
    skill: Tensor  # [rows, levels]


class Imitator(Student[Windows]):
    def __init__(self, peers: Peers, demos: Demos, start: Agent, recipe: Training, precision: str) -> None:
        use_one_core()
        self._demos, self._recipe, self._settings, self._architecture = (
            demos,
            recipe,
            recipe.imitation,
            start.architecture,
        )
        device = Device.named(peers.device, precision)
        self._network = trainable(start.architecture, start.weights, device)
        shape = (len(demos.styles), self._architecture.hidden[0])
        self._styles = torch.zeros(shape, device=device.place, requires_grad=True)
        parameters = [*self._network.parameters(), self._styles]
        optimiser = Optimiser(parameters, peers, max_norm=1.0, weight_decay=self._settings.weight_decay)
        super().__init__(peers, optimiser, self._settings.learning_rate)
        order = np.random.default_rng(recipe.seed).permutation(len(demos))
        held_out = int(self._settings.held_out * len(demos))
        self._held_out, self._training = order[:held_out], order[held_out:]
        self._no_lessons = Lessons(*(column[:0] for column in demos.lessons(0)))  # This also compiles the replay.

    def epochs_in(self, games: float) -> float:
        return games / len(self._training)

    def load_round(self, seen: int, seed: int) -> Round:
        random = np.random.default_rng([seed, self._peers.rank])
        lessons, games = self._replay(self._training, seen, _EXAMPLES_PER_ROUND * self._peers.count)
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
        self._material, windows = (
            self._on_device(lessons, condition),
            self._windows(lessons, self._recipe.learner.window),
        )
        shuffled = windows.take(random.permutation(len(windows.lengths)))

        def split(count: int) -> list[Windows | None]:
            return [part if len(part.rows) else None for part in shuffled.split(count)]

        return self._begin_round(games, len(windows.rows), self._settings.batch, split)

    def _replay(self, numbers: np.ndarray, first: int, enough: int) -> tuple[Lessons, int]:
        """This worker's part of the games from `first` on, and how many games all took. Each keeps the same ones."""
        peers, found = self._peers, [self._no_lessons]
        games, helping = 0, _FIRST_GAMES * peers.count
        while helping > 0:
            places = (first + np.arange(games, min(games + helping, len(numbers)))) % len(numbers)
            games += len(places)
            found += map(self._demos.lessons, numbers[places[places % peers.count == peers.rank]].tolist())
            rows, size = peers.totals(
                sum(len(part.style) for part in found),
                sum(part.observation.nbytes + part.mask.nbytes for part in found),
            )
            filled = max(rows / enough, size / (_BYTES_PER_ROUND * peers.count), 1 / 16)
            helping = 0 if filled > 0.75 or games == len(numbers) else max(1, int(games / filled) - games)
        return Lessons(*map(np.concatenate, zip(*found, strict=True))), games

    def _on_device(self, lessons: Lessons, condition: np.ndarray) -> _Material:
        shape = self._architecture
        skill = shape.skill_shares(lessons.rating) if shape.ratings else np.zeros((len(condition), 0), np.float32)
        *columns, style, levels = moved_to(self._styles.device, (*lessons[:3], condition, lessons.style, skill))
        return _Material(columns, style, levels)

    def _windows(self, lessons: Lessons, length: int) -> Windows:
        """Of one row each, unless the network has an LSTM."""
        rows = np.arange(len(lessons.style))
        if not self._architecture.lstm:
            return Windows(rows, np.ones_like(rows))
        age = rows - np.maximum.accumulate(np.where(np.roll(lessons.is_last, 1), rows, 0))
        return Windows(rows, np.diff(np.flatnonzero(age % length == 0), append=len(rows)))

    def _losses(self, part: Windows) -> tuple[Tensor, Tensor]:
        log_probabilities, chosen = self._predict(self._material, part)
        loss = -log_probabilities.gather(1, chosen).sum(1).mean()
        return loss, loss

    def _predict(self, material: _Material, windows: Windows) -> tuple[Tensor, Tensor]:
        rows, lengths = moved_to(self._styles.device, windows)
        inputs, chosen = make_batch(self._architecture, material.columns, rows)
        bias = torch.nn.functional.one_hot(material.style[rows], len(self._styles)).float() @ self._styles
        if self._architecture.ratings:
            bias = bias + material.skill[rows] @ self._network.skill
        return self._network(inputs._replace(lengths=lengths, bias=bias)).log_probabilities, chosen

    @torch.no_grad()
    def held_out_matching(self) -> dict[str, Matching]:
        """For each style, and for the decisions nearest to each skill level. Every part of an action must match."""
        if not len(self._held_out):
            return {}
        lessons, _ = self._replay(self._held_out, 0, _HELD_OUT_DECISIONS)
        material = self._on_device(lessons, np.zeros((len(lessons.style), 0), np.float32))
        heads, games = self._architecture.heads, self._windows(lessons, 1 << 30)

        def hits_in(windows: Windows) -> np.ndarray:
            log_probabilities, chosen = self._predict(material, windows)
            parts = log_probabilities.split(list(heads), dim=1) if len(heads) > 1 else [log_probabilities]
            likeliest = torch.stack([part.argmax(1) for part in parts], 1).cpu().numpy() + first_options(heads)
            return (likeliest == chosen.cpu().numpy()).all(1)

        parts = [part for part in games.split(1 + len(lessons.style) // 2048) if len(part.rows)]
        hits = np.concatenate([np.zeros(0, bool), *map(hits_in, parts)])
        groups = {style: lessons.style == index for index, style in enumerate(self._demos.styles)}
        if levels := self._architecture.ratings:
            nearest = np.abs(lessons.rating[:, None] - levels).argmin(1)
            groups |= {
                f"rating {level:g}": (nearest == n) & ~np.isnan(lessons.rating) for n, level in enumerate(levels)
            }
        # One player's decisions in one game are alike, so the interval counts them together.
        game = np.cumsum(lessons.is_last) - lessons.is_last
        totals = {name: self._peers.totals(*cluster_sums(hits[rows], game[rows])) for name, rows in groups.items()}
        return {name: Matching(*share_of(sums), int(sums[2])) for name, sums in totals.items() if sums[2]}

    def strategies(self) -> Counter[tuple[int, ...]]:
        """Each z in this worker's part of a sample of the demos, and how often it was played."""
        sample = self._training[: _GAMES_FOR_STRATEGIES if self._architecture.strategy else 0]
        games = map(self._demos.lessons, sample[self._peers.rank :: self._peers.count].tolist())
        return Counter(map(tuple, itertools.chain(*(lessons.z[lessons.is_last].tolist() for lessons in games))))

    def clones(self) -> dict[str, Agent]:
        """An ordinary agent for each style, at the recipe's skill level."""
        weights, levels, clones = self._network.arrays(), self._architecture.ratings, {}
        for style, bias in zip(self._demos.styles, self._styles.detach().cpu().numpy(), strict=True):
            clone = new_agent(self._architecture, weights | {"biases.0": weights["biases.0"] + bias})
            rating = self._settings.rating
            clones[style] = clone.at_rating(levels[-1] if rating is None else rating) if levels else clone
        return clones
