"""The games that a run imitates: recordings, which are replayed as needed, and users' logs of decisions."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from sparring.agents.strategy import StrategyShape, order_built
from sparring.core.decision_log import LOG_SUFFIX, DecisionLog, read_log
from sparring.core.errors import SparringError
from sparring.core.protocol import Demonstrations, Examples, Game, GameSpec
from sparring.core.recording import find_demos
from sparring.core.seeded_records import open_recording
from sparring.learning.settings import Training
from sparring.measure.scores import wilson_interval

_MOST_ROWS, _FEWEST_BLOCKS = 256, 100
OTHERS, LOGGED = "(others)", "logs"
_KEPT_BYTES = 1 << 27
_RATED_SHARE = (0.02, 0.98)  # Levels at the very ends of the range would have almost no examples.


class LoggedDemos:
    """Cut into blocks of whole games, which are held out whole. Without `game`, a block is just a run of rows."""

    def __init__(self, game: Game, log: DecisionLog) -> None:
        spec, count = game.spec, len(log.seat)
        if (strays := ~np.isin(log.seat, np.arange(spec.seats))).any():
            raise SparringError(
                f"seat is {log.seat[strays][0]} in row {strays.argmax()}; seats are 0 to {spec.seats - 1}"
            )
        seat = log.seat.astype(np.int64)
        observation, mask, action = game.translate(log._replace(seat=seat))
        for name, array, width in [("mask", mask, spec.actions), ("action", action, len(spec.heads))]:
            if array.shape[1] != width:
                raise SparringError(f"each {name} has {array.shape[1]} numbers, not {width}")
        if (
            strays := (((action % 1 != 0) | (action < 0) | (action >= spec.heads)) & (np.array(spec.heads) > 0)).any(1)
        ).any():
            raise SparringError(f"the action in row {strays.argmax()}, {action[strays][0].tolist()}, is out of range")
        action = action.astype(np.int64)
        if not (legal := spec.layout.allows(mask, action)).all():
            raise SparringError(f"the action in row {legal.argmin()} is one that its mask forbids")
        seen = np.ascontiguousarray(observation, spec.observation_type)
        if spec.observation_type == "int8" and (seen != observation).any():
            raise SparringError("its observations do not fit in int8, as this game's do")
        self._examples = Examples(seen, mask, action, seat, np.zeros((count, 0), np.float32))
        self.ratings = None if log.rating is None else log.rating.astype(np.float32)
        self._games = np.arange(count) if log.game is None else np.unique(log.game, return_inverse=True)[1]
        order = self._games.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(self._games[order], prepend=-1))
        _, firsts = np.unique(starts // np.clip(count // _FEWEST_BLOCKS, 1, _MOST_ROWS), return_index=True)
        self.blocks = np.split(order, starts[firsts[1:]])
        self.knows_games = log.game is not None

    def examples(self, game: int) -> Examples:
        return Examples(*(column[self.blocks[game]] for column in self._examples))

    def games(self, block: int) -> np.ndarray:
        return self._games[self.blocks[block]]


def strategy_shape(spec: GameSpec, recipe: Training) -> StrategyShape | None:
    if recipe.strategy.share and spec.strategy_events:
        return StrategyShape(events=spec.strategy_events, length=recipe.strategy.length)
    return None


class DemoRows(NamedTuple):
    """Decisions to imitate. Each seat's in one game are adjacent and in order."""

    observation: np.ndarray
    mask: np.ndarray
    action: np.ndarray
    counts: np.ndarray  # [rows, kinds]: what the seat had built so far.
    z: np.ndarray  # [rows, size]: the strategy of its whole game. Without strategies, neither has columns.
    style: np.ndarray
    rating: np.ndarray  # NaN where it is unknown.
    is_last: np.ndarray  # Of that seat in that game.
    outcome: np.ndarray  # The reward for how it ended. NaN where that is unknown.


class _Demo(NamedTuple):
    path: Path
    source: Demonstrations
    number: int
    players: tuple[str, str]
    payoff: float = np.nan  # The first side's.


class Demos:
    """A style is a player's name. The strongest comes first; past `max_styles`, the least recorded share one."""

    def __init__(self, game: Game, paths: Sequence[Path], recipe: Training) -> None:
        self._spec, self._shape = game.spec, strategy_shape(game.spec, recipe)
        self._entities = recipe.network.wants_entities and game.spec.entities is not None
        weights = recipe.reward.weights
        self._for_a_win, self._for_a_loss = weights.get("win", 0.0), weights.get("loss", 0.0)
        self._for_a_lead = recipe.reward.payoff + 2 * game.spec.payoff_range * weights.get("reward", 0.0)
        self._games: list[_Demo] = []
        self._kept: dict[int, DemoRows] = {}
        self._room = _KEPT_BYTES
        self._scores: dict[str, list[float]] = defaultdict(list)
        self._ratings: list[np.ndarray] = []
        for path in dict.fromkeys(file for given in paths for file in find_demos(given, game.demo_suffixes)):
            if path.suffix.lower() == LOG_SUFFIX:
                self._add_log(game, path, recipe)
            else:
                self._add_recording(game, path)
        if not self._games:
            raise SparringError(f"There are no games in {', '.join(map(str, paths))}.")
        scores, most = self._scores, recipe.imitation.max_styles
        by_games = sorted(scores, key=lambda name: -len(scores[name]))
        if len(by_games) > most:
            scores[OTHERS] = [score for name in by_games[most - 1 :] for score in scores.pop(name)]
        self.styles = sorted(scores, key=lambda name: -wilson_interval(fmean(scores[name]), len(scores[name]))[0])
        self.levels = self._levels(recipe.imitation.skill_levels)

    def _add_recording(self, game: Game, path: Path) -> None:
        recording = game.read_demos(path)
        try:
            source = open_recording(game, recording, self._entities)
        except SparringError as error:
            raise SparringError(f"Cannot learn from {path}: {error}.") from error
        for number, summary in enumerate(recording.games):
            self._games.append(
                _Demo(path, source, number, summary.players, np.nan if summary.cut_off else summary.payoff)
            )
            self._scores[summary.players[0]].append(summary.payoff)
            self._scores[summary.players[1]].append(1 - summary.payoff)

    def _add_log(self, game: Game, path: Path, recipe: Training) -> None:
        try:
            source = LoggedDemos(game, read_log(path))
            if self._entities or self._shape:
                raise SparringError("a log has no entities or build orders, which this recipe needs; use recordings")
            if recipe.network.lstm and not source.knows_games:
                raise SparringError("an LSTM needs to know where games begin, and it has no array named 'game'")
        except SparringError as error:
            raise SparringError(f"Cannot learn from {path}: {error}.") from error
        self._games += [_Demo(path, source, number, (LOGGED, LOGGED)) for number in range(len(source.blocks))]
        self._scores[LOGGED] += [0.5] * len(source.blocks)
        if source.ratings is not None:
            self._ratings.append(source.ratings)

    def _levels(self, most: int) -> list[float]:
        """The ratings at which skill is learned, spread as the demos are."""
        if not self._ratings:
            return []
        levels = np.unique(
            np.quantile(np.concatenate(self._ratings), np.linspace(*_RATED_SHARE, most), method="nearest")
        )
        return levels.tolist() if len(levels) > 1 else []

    def __len__(self) -> int:
        return len(self._games)

    def demo_rows(self, number: int) -> DemoRows:
        if number in self._kept:
            return self._kept[number]
        demo_rows = self._replay(self._games[number])
        if self._room > 0:
            self._kept[number] = demo_rows
            self._room -= sum(column.nbytes + 128 for column in demo_rows)
        return demo_rows

    def _replay(self, demo: _Demo) -> DemoRows:
        try:
            examples = demo.source.examples(demo.number)
        except SparringError as error:
            raise SparringError(f"Cannot learn from {demo.path}: {error}.") from error
        sequence, rating = examples.seat, np.full(len(examples.seat), np.nan, np.float32)
        if isinstance(demo.source, LoggedDemos):
            sequence = sequence + self._spec.seats * demo.source.games(demo.number)
            rating = rating if demo.source.ratings is None else demo.source.ratings[demo.source.blocks[demo.number]]
        order = sequence.argsort(kind="stable")
        observation, mask, action, seat, tally = (column.take(order, axis=0) for column in examples)
        shape = self._shape
        counts = tally[:, shape.columns(self._spec.events) if shape else []]
        z = np.zeros((len(seat), shape.size if shape else 0), np.int8)
        for one in np.unique(seat) if shape else ():
            z[seat == one] = shape.of_order(order_built(counts[seat == one]))  # type: ignore[union-attr]
        styles = np.array([self.styles.index(name if name in self.styles else OTHERS) for name in demo.players])
        style, is_last = styles[np.array(self._spec.sides)[seat]], np.diff(sequence[order], append=-1) != 0
        lead = (2 * demo.payoff - 1) * (1 - 2 * np.array(self._spec.sides)[seat])
        outcome = self._for_a_lead * lead + self._for_a_win * (lead > 0) + self._for_a_loss * (lead < 0)
        return DemoRows(observation, mask, action, counts, z, style, rating[order], is_last, outcome.astype(np.float32))
