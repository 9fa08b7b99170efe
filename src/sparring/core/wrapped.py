"""The bases of a game and of matches that stand between a caller and a game's own."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sparring.core.decision_log import DecisionLog
from sparring.core.limits import Limits
from sparring.core.protocol import Demonstrations, Game, GameSpec, Matches
from sparring.core.recording import Recording


class WrappedGame(Game):
    """Whatever a subclass leaves alone is passed on."""

    def __init__(self, game: Game) -> None:
        self._game, self.spec, self.settings = game, game.spec, game.settings
        self.recipe, self.steppers, self.default_start = game.recipe, game.steppers, game.default_start

    def shared_by(self, workers: int) -> Game:
        own = copy.copy(self)
        own._game = self._game.shared_by(workers)
        return own

    def count_for(self, count: int, players: Sequence[str]) -> int:
        return self._game.count_for(count, players)

    def has_player(self, name: str) -> bool:
        return self._game.has_player(name)

    @property
    def champions_weakness(self) -> str | None:
        return self._game.champions_weakness

    @property
    def recipe_defaults(self) -> dict[str, Any]:
        return self._game.recipe_defaults

    @property
    def plain_defaults(self) -> dict[str, Any]:
        return self._game.plain_defaults

    @property
    def default_demos(self) -> Path | None:
        return self._game.default_demos

    @property
    def setup(self) -> dict[str, Any]:
        return self._game.setup

    def demonstrations(self, recording: Recording, entities: bool) -> Demonstrations:
        return self._game.demonstrations(recording, entities)

    def translate(self, log: DecisionLog) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._game.translate(log)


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
