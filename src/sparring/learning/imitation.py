"""The imitation stage: one network learns every style and skill level, told apart by biases on its first layer."""

import itertools
from collections import Counter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.agents.agent import Agent
from sparring.agents.storage import new_agent
from sparring.core.peers import Peers
from sparring.learning import losses
from sparring.learning.batches import ROWS_AT_ONCE, Batch, Windows, gather, make_batch, moved_to
from sparring.learning.demos import DemoRows, Demos
from sparring.learning.imitation_loop import Round, SupervisedLearner
from sparring.learning.optimiser import Optimiser
from sparring.learning.settings import Training
from sparring.measure.scores import Matching, cluster_sums, share_of
from sparring.models.devices import Device, use_one_core
from sparring.models.protocol import Outputs
from sparring.models.torch_agent import trainable

_EXAMPLES_PER_ROUND, _BYTES_PER_ROUND = 1 << 16, 1 << 27  # For each worker.
_HELD_OUT_DECISIONS = 100_000
_FIRST_GAMES = 4  # For each worker, to find out how long games are.
_SHOWN_THEIR_Z = 0.5  # Of the examples. The styles are learned from the rest.
_GAMES_FOR_STRATEGIES = 1000
_NEAR_ENOUGH = 1 / 6  # For a real number to match, where its bounds are -1 and 1.


class _DeviceColumns(NamedTuple):
    """On the network's device."""

    columns: list[Tensor]  # Observations, masks, actions and conditions.
    style: Tensor
    skill: Tensor  # [rows, levels]
    outcome: Tensor  # The reward for how the game ended. NaN where that is unknown.
    memory: Tensor | None = None  # Before each row, under the weights that the round began with.


class Imitator(SupervisedLearner[Windows]):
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
        parameters = self._network.trained() | {"styles": self._styles}
        optimiser = Optimiser(parameters, peers, max_norm=1.0, weight_decay=self._settings.weight_decay)
        super().__init__(peers, optimiser, self._settings.learning_rate)
        order = np.random.default_rng(recipe.seed).permutation(len(demos))
        held_out = int(self._settings.held_out * len(demos))
        self._held_out, self._training = order[:held_out], order[held_out:]
        self._no_demo_rows = DemoRows(*(column[:0] for column in demos.demo_rows(0)))  # This also compiles the replay.

    def epochs_in(self, games: float) -> float:
        return games / len(self._training)

    def load_round(self, seen: int, seed: int) -> Round:
        random = np.random.default_rng([seed, self._peers.rank])
        demo_rows, games = self._replay(self._training, seen, _EXAMPLES_PER_ROUND * self._peers.count)
        condition, shape = np.zeros((len(demo_rows.style), 0), np.float32), self._architecture.strategy
        if shape:
            sequence = np.cumsum(demo_rows.is_last) - demo_rows.is_last
            draws = random.random((3, int(demo_rows.is_last.sum())))[:, sequence]
            keep = (self._recipe.strategy.keep_order, self._recipe.strategy.keep_made)
            shown = [
                (draws[0] < _SHOWN_THEIR_Z) & (draw < chance) for draw, chance in zip(draws[1:], keep, strict=True)
            ]
            condition = shape.condition(shape.masked(demo_rows.z, *shown), demo_rows.counts)
            # Otherwise the style would explain the build order, and the network could ignore z.
            start = self._demos.styles.index(self._settings.start_from or self._demos.styles[0])
            demo_rows = demo_rows._replace(style=np.where(condition.any(1), start, demo_rows.style))
        self._round = self._with_memories(self._on_device(demo_rows, condition), demo_rows)
        windows = self._windows(demo_rows, self._recipe.learner.window)
        shuffled = windows.take(random.permutation(len(windows.lengths)))

        def split(count: int) -> list[Windows | None]:
            return [part if len(part.rows) else None for part in shuffled.split(count)]

        return self._begin_round(games, len(windows.rows), self._settings.batch, split)

    def _replay(self, numbers: np.ndarray, first: int, enough: int) -> tuple[DemoRows, int]:
        """This worker's part of the games from `first` on, and how many games all took. Each keeps the same ones."""
        peers, found = self._peers, [self._no_demo_rows]
        games, helping = 0, _FIRST_GAMES * peers.count
        while helping > 0:
            places = (first + np.arange(games, min(games + helping, len(numbers)))) % len(numbers)
            games += len(places)
            found += map(self._demos.demo_rows, numbers[places[places % peers.count == peers.rank]].tolist())
            rows, size = peers.totals(
                sum(len(part.style) for part in found),
                sum(part.observation.nbytes + part.mask.nbytes for part in found),
            )
            filled = max(rows / enough, size / (_BYTES_PER_ROUND * peers.count), 1 / 16)
            helping = 0 if filled > 0.75 or games == len(numbers) else max(1, int(games / filled) - games)
        return DemoRows(*map(np.concatenate, zip(*found, strict=True))), games

    def _on_device(self, demo_rows: DemoRows, condition: np.ndarray) -> _DeviceColumns:
        shape = self._architecture
        skill = shape.skill_shares(demo_rows.rating) if shape.ratings else np.zeros((len(condition), 0), np.float32)
        arrays = (*demo_rows[:3], condition, demo_rows.style, skill, demo_rows.outcome)
        *columns, style, levels, outcome = moved_to(self._styles.device, arrays)
        return _DeviceColumns(columns, style, levels, outcome)

    @torch.no_grad()
    def _with_memories(self, loaded: _DeviceColumns, demo_rows: DemoRows) -> _DeviceColumns:
        """So that a window begins with what its game has left in the core, as it does in play."""
        if not (self._architecture.core and len(demo_rows.style)):
            return loaded
        parts = torch.arange(len(demo_rows.style), device=self._styles.device).split(ROWS_AT_ONCE)
        inputs, games = [self._batch(loaded, rows).inputs for rows in parts], self._windows(demo_rows, 1 << 30)
        return loaded._replace(memory=self._network.memories(inputs, games.lengths, None))

    def _windows(self, demo_rows: DemoRows, length: int) -> Windows:
        """Of one row each, unless the network has an LSTM."""
        rows = np.arange(len(demo_rows.style))
        if not self._architecture.core:
            return Windows(rows, np.ones_like(rows))
        age = rows - np.maximum.accumulate(np.where(np.roll(demo_rows.is_last, 1), rows, 0))
        return Windows(rows, np.diff(np.flatnonzero(age % length == 0), append=len(rows)))

    def _losses(self, part: Windows) -> tuple[Tensor, Tensor]:
        out, rows = self._predict(self._round, part)
        surprise = -out.log_probability.sum(1).mean()
        if not self._settings.value_weight:
            return surprise, surprise
        outcome = gather(self._round.outcome, rows)
        value_loss = losses.value_loss(out.value, outcome.nan_to_num()) * outcome.isfinite()
        return surprise + self._settings.value_weight * value_loss.mean(), surprise

    def _batch(self, loaded: _DeviceColumns, rows: Tensor) -> Batch:
        inputs, action = make_batch(self._architecture, loaded.columns, rows)
        bias = torch.nn.functional.one_hot(loaded.style[rows], len(self._styles)).float() @ self._styles
        if self._architecture.ratings:
            bias = bias + loaded.skill[rows] @ self._network.get_parameter("skill")
        return Batch(inputs._replace(bias=bias), action)

    def _predict(self, loaded: _DeviceColumns, windows: Windows) -> tuple[Outputs, Tensor]:
        rows, lengths, firsts = moved_to(self._styles.device, (*windows, windows.firsts))
        inputs, action = self._batch(loaded, rows)
        memory = None if loaded.memory is None else gather(loaded.memory, firsts)
        return self._network.evaluate(inputs._replace(lengths=lengths, memory=memory), action), rows

    def _are_likeliest(self, out: Outputs) -> Tensor:
        """Whether every part of each action is what the network would most likely have chosen."""
        policies, layout = out.policies, self._architecture.layout
        choices = [number for number, head in enumerate(layout.heads) if head.size]
        sizes = [layout.heads[number].size for number in choices] if len(choices) > 1 else policies.mask.shape[1] or 1
        hits = torch.ones_like(out.value, dtype=torch.bool)
        for number, options in zip(choices, policies.log_probabilities.split(sizes, dim=1), strict=False):
            hits &= out.log_probability[:, number] >= options.amax(1)
        if policies.mean is not None:
            low, high = out.action.new_tensor([layout.heads[number].bounds for number in layout.reals]).T
            played = (2 * out.action[:, layout.reals] - low - high) / (high - low)
            hits &= ((policies.mean.clamp(-1, 1) - played).abs() < _NEAR_ENOUGH).all(1)
        return hits

    @torch.no_grad()
    def held_out_matching(self) -> dict[str, Matching]:
        """For each style, and for the decisions nearest to each skill level. Every part of an action must match."""
        if not len(self._held_out):
            return {}
        demo_rows, _ = self._replay(self._held_out, 0, _HELD_OUT_DECISIONS)
        loaded = self._on_device(demo_rows, np.zeros((len(demo_rows.style), 0), np.float32))
        games = self._windows(demo_rows, 1 << 30).split(1 + len(demo_rows.style) // ROWS_AT_ONCE)
        found = (self._are_likeliest(self._predict(loaded, part)[0]) for part in games if len(part.rows))
        hits = np.concatenate([np.zeros(0, bool), *(part.cpu().numpy() for part in found)])
        groups = {style: demo_rows.style == index for index, style in enumerate(self._demos.styles)}
        if levels := self._architecture.ratings:
            nearest = np.abs(demo_rows.rating[:, None] - levels).argmin(1)
            groups |= {
                f"rating {level:g}": (nearest == n) & ~np.isnan(demo_rows.rating) for n, level in enumerate(levels)
            }
        # One player's decisions in one game are alike, so the interval counts them together.
        game = np.cumsum(demo_rows.is_last) - demo_rows.is_last
        totals = {name: self._peers.totals(*cluster_sums(hits[rows], game[rows])) for name, rows in groups.items()}
        return {name: Matching(*share_of(sums), int(sums[2])) for name, sums in totals.items() if sums[2]}

    def strategies(self) -> Counter[tuple[int, ...]]:
        """Each z in this worker's part of a sample of the demos, and how often it was played."""
        sample = self._training[: _GAMES_FOR_STRATEGIES if self._architecture.strategy else 0]
        games = map(self._demos.demo_rows, sample[self._peers.rank :: self._peers.count].tolist())
        return Counter(map(tuple, itertools.chain(*(demo_rows.z[demo_rows.is_last].tolist() for demo_rows in games))))

    def clones(self) -> dict[str, Agent]:
        """An ordinary agent for each style, at the recipe's skill level."""
        weights, levels, clones = self._network.arrays(), self._architecture.ratings, {}
        for style, bias in zip(self._demos.styles, self._styles.detach().cpu().numpy(), strict=True):
            clone = new_agent(self._architecture, weights | {"biases.0": weights["biases.0"] + bias})
            rating = self._settings.rating
            clones[style] = clone.at_rating(levels[-1] if rating is None else rating) if levels else clone
        return clones
