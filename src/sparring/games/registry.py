"""Load a game by its name, through its plug-in."""

import dataclasses

import numpy as np

from sparring.core.conformance import check_conformance
from sparring.core.errors import SparringError
from sparring.core.game_settings import FIRST_BINS, GameSettings
from sparring.core.names import parse_game_name
from sparring.core.plugins import plugin_for, plugins, resolve
from sparring.core.protocol import Game
from sparring.core.user_code import describe, need_extra
from sparring.core.wrapped import WithRealActions, WrappedGame

_GAMES_CHECKED = 4


def load_game(game: str | Game, settings: GameSettings | None = None) -> Game:
    settings, plugin = settings or GameSettings(), plugin_for(game) if isinstance(game, str) else None
    if isinstance(game, str) and plugin is None:
        forms = ", ".join(each.usage or name for name, each in plugins().items())
        raise SparringError(
            f"Unknown game {game!r}. The games are: {forms or 'none, until you pip install sparring again'}."
        )
    given = settings.model_dump(exclude_defaults=True, exclude={"bins"} if settings.bins == FIRST_BINS else None)
    if given and not (plugin and plugin.takes_settings):
        takers = " and ".join(name for name, each in plugins().items() if each.takes_settings)
        raise SparringError(f"game.{next(iter(given))} is a setting for {takers} games only.")
    if plugin is None:
        return _checked(game)
    if plugin.extra:
        need_extra(*plugin.extra)
    name = parse_game_name(str(game))
    arguments = (name, settings) if plugin.takes_settings else (name,)
    if not plugin.needs_check:
        return resolve(plugin.game)(*arguments)
    try:
        loaded = _checked(resolve(plugin.game)(*arguments))
    except SparringError:
        raise
    except Exception as error:
        raise SparringError(f"Making {name} failed: {describe(error)}.") from error
    # Under this name, a run can load its game again.
    loaded.spec = dataclasses.replace(loaded.spec, name=str(name))
    return loaded


def _checked(game: object) -> Game:
    if not isinstance(game, Game) or not hasattr(game, "spec"):
        raise SparringError(f"A game is a name, or a sparring.Game with a spec, not {game!r:.80}.")
    game = WithRealActions(game) if game.spec.layout.reals and not isinstance(game, WrappedGame) else game
    check_conformance(game, _GAMES_CHECKED, np.random.default_rng(0))
    return game
