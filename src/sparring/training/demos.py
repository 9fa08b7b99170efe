"""The recorded games that a run imitates. They are replayed as they are needed, so only their moves stay in memory."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from sparring.errors import SparringError
from sparring.games.protocol import Demonstrations, Game
from sparring.measure.scores import wilson_interval
from sparring.records.recording import find_recordings, read_recording

OTHERS = "(others)"


class StyledExamples(NamedTuple):
    observation: np.ndarray
    mask: np.ndarray
    action: np.ndarray
    style: np.ndarray


class _Demo(NamedTuple):
    path: Path
    source: Demonstrations
    number: int
    players: tuple[str, str]


class Demos:
    """A style is a player's name. The strongest comes first; past `max_styles`, the least recorded share one."""

    def __init__(self, game: Game, paths: Sequence[Path], max_styles: int) -> None:
        self._games: list[_Demo] = []
        scores = defaultdict(list)
        for path in dict.fromkeys(file for given in paths for file in find_recordings(given)):
            recording = read_recording(path)
            try:
                source = game.demonstrations(recording)
            except SparringError as error:
                raise SparringError(f"Cannot learn from {path}: {error}.") from error
            for number, summary in enumerate(recording.games):
                self._games.append(_Demo(path, source, number, summary.players))
                scores[summary.players[0]].append(summary.payoff)
                scores[summary.players[1]].append(1 - summary.payoff)
        if not self._games:
            raise SparringError(f"There are no games in {', '.join(map(str, paths))}.")
        by_games = sorted(scores, key=lambda name: -len(scores[name]))
        if len(by_games) > max_styles:
            scores[OTHERS] = [score for name in by_games[max_styles - 1 :] for score in scores.pop(name)]
        self.styles = sorted(scores, key=lambda name: -wilson_interval(fmean(scores[name]), len(scores[name]))[0])

    def __len__(self) -> int:
        return len(self._games)

    def examples(self, number: int) -> StyledExamples:
        demo = self._games[number]
        try:
            observation, mask, action, seat = demo.source.examples(demo.number)
        except SparringError as error:
            raise SparringError(f"Cannot learn from {demo.path}: {error}.") from error
        styles = np.array([self.styles.index(name if name in self.styles else OTHERS) for name in demo.players])
        return StyledExamples(observation, mask, action, styles[seat])
