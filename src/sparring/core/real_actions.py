"""Give a game in sparring's own protocol its real-valued actions as numbers. Everywhere else they travel as bits."""

from collections.abc import Sequence

import numpy as np

from sparring.core.protocol import Matches, Options, Step
from sparring.core.wrapped import WrappedGame, WrappedMatches


class WithRealActions(WrappedGame):
    def matches(self, count: int, options: Options) -> Matches:
        return _Decoding(self.spec, self._game.matches(count, options))


class _Decoding(WrappedMatches):
    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        self._inner.start(match, seed, players)

    def step(self, actions: np.ndarray) -> Step:
        return self._inner.step(
            self._spec.layout.numbers(actions.reshape(-1, len(self._spec.heads))).reshape(actions.shape)
        )
