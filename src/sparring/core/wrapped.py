"""The base of matches that stand between a caller and a game's own."""

from collections.abc import Sequence

import numpy as np

from sparring.core.limits import Limits
from sparring.core.protocol import GameSpec, Matches


class WrappedMatches(Matches):
    """Whatever a subclass leaves alone is passed on."""

    def __init__(self, spec: GameSpec, inner: Matches) -> None:
        self._spec, self._inner = spec, inner

    def bind(self, matches: np.ndarray, limits: Sequence[Limits | None]) -> None:
        self._inner.bind(matches, limits)

    @property
    def warnings(self) -> list[str]:
        return self._inner.warnings

    def describe(self, match: int, seat: int) -> tuple[str, dict[int, str]] | None:
        return self._inner.describe(match, seat)

    def moves(self, match: int) -> np.ndarray:
        return self._inner.moves(match)
