"""One batch of matches spread over several maps."""

from collections.abc import Sequence

import numpy as np

from sparring.core.limits import Limits
from sparring.core.protocol import GameSpec, Matches, Step


class MatchesOnSeveralMaps(Matches):
    """Place p is on map p modulo the number of maps, so each map gets a like share of the decisions."""

    def __init__(self, spec: GameSpec, count: int, parts: Sequence[Matches]) -> None:
        super().__init__(spec, count)
        self._parts, self._asked = parts, [0] * len(parts)

    def bind(self, matches: np.ndarray, limits: Sequence[Limits | None]) -> None:
        within, which = np.divmod(matches, len(self._parts))
        for number in np.unique(which):
            self._parts[number].bind(within[which == number], limits)

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        self._parts[match % len(self._parts)].start(match // len(self._parts), seed, players)

    def step(self, actions: np.ndarray) -> Step:
        maps, answers = len(self._parts), np.split(actions, np.cumsum(self._asked)[:-1])
        steps = [part.step(answer) for part, answer in zip(self._parts, answers, strict=True)]
        self._asked, columns = [len(step.match) for step in steps], []
        for number, step in enumerate(steps):
            for name in ("seconds", "tally", "payoff", "cut_off", "fingerprint"):
                getattr(self, name)[number::maps] = getattr(step, name)
            columns.append((step.match * maps + number, *step[1:4], step.ended * maps + number))
        return self.report(*map(np.concatenate, zip(*columns, strict=True)))

    @property
    def warnings(self) -> list[str]:
        return [warning for part in self._parts for warning in part.warnings]
