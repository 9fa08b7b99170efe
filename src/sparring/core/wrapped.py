"""Games and matches that stand between a caller and a game's own."""

import copy
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from sparring.core.limits import Limits
from sparring.core.protocol import Game, GameSpec, Matches, Options, Step


class WrappedGame(Game):
    """Whatever a subclass leaves alone is passed on."""

    def __init__(self, game: Game) -> None:
        self._game, self.spec = game, game.spec

    def shared_by(self, workers: int) -> Game:
        own = copy.copy(self)
        own._game = self._game.shared_by(workers)
        return own


for _name in (
    *("settings", "recipe", "steppers", "default_start", "champions", "champions_weakness", "viewer", "other_players"),
    *("count_for", "has_player", "recipe_defaults", "plain_defaults", "setup", "save_games"),
    *("default_demos", "demo_suffixes", "read_demos", "demonstrations", "translate"),
):
    setattr(WrappedGame, _name, property(operator.attrgetter(f"_game.{_name}")))


class WrappedMatches(Matches):
    """Whatever a subclass leaves alone is passed on."""

    def __init__(self, spec: GameSpec, inner: Matches) -> None:
        self._spec, self._inner = spec, inner

    def __getattr__(self, name: str) -> Any:
        """A viewer reads the game's own arrays."""
        return getattr(object.__getattribute__(self, "_inner"), name)

    def bind(self, matches: np.ndarray, limits: Sequence[Limits | None]) -> None:
        self._inner.bind(matches, limits)

    @property
    def warnings(self) -> list[str]:
        return self._inner.warnings

    def describe(self, match: int, seat: int) -> tuple[str, dict[int, str]] | None:
        return self._inner.describe(match, seat)

    def moves(self, match: int) -> np.ndarray:
        return self._inner.moves(match)


class WithRealActions(WrappedGame):
    """Gives a game its real-valued actions as numbers. Everywhere else they travel as the bits of a float32."""

    def matches(self, count: int, options: Options) -> Matches:
        return _Decoding(self.spec, self._game.matches(count, options))


class _Decoding(WrappedMatches):
    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        self._inner.start(match, seed, players)

    def step(self, actions: np.ndarray) -> Step:
        return self._inner.step(
            self._spec.layout.numbers(actions.reshape(-1, len(self._spec.heads))).reshape(actions.shape)
        )
