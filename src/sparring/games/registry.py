"""Find a game by its name. Each family is imported only when it is asked for."""

import dataclasses

import numpy as np

from sparring.core.conformance import check_conformance
from sparring.core.errors import SparringError
from sparring.core.game_settings import FIRST_BINS, GameSettings
from sparring.core.names import GameName, parse_game_name
from sparring.core.protocol import Game
from sparring.core.real_actions import WithRealActions
from sparring.core.user_code import describe, find_callable, import_named, need_extra
from sparring.core.wrapped import WrappedGame

_FORMS = "microrts[:MAP], moba[:SIZE], chess, openspiel:NAME, pettingzoo:MODULE[:FACTORY] and python:MODULE:FACTORY"
_GAMES_CHECKED = 4


def load_game(game: str | Game, settings: GameSettings | None = None) -> Game:
    settings = settings or GameSettings()
    family, _, rest = game.partition(":") if isinstance(game, str) else ("", "", "")
    family = family.strip().lower()
    if family == "pettingzoo":
        need_extra("pettingzoo", "pettingzoo")
        from sparring.games.pettingzoo.game import ZooGame

        return ZooGame(parse_game_name(str(game)), settings)
    if given := settings.model_dump(exclude_defaults=True, exclude={"bins"} if settings.bins == FIRST_BINS else None):
        raise SparringError(f"game.{next(iter(given))} is a setting for PettingZoo games only.")
    if not isinstance(game, str):
        return _checked(game)
    if family == "openspiel":
        need_extra("pyspiel", "openspiel")
        from sparring.games.openspiel.game import SpielGame
        from sparring.games.openspiel.trial import check_survives

        if "(" in rest:
            check_survives(rest)
        return SpielGame(rest)
    name = parse_game_name(game)
    if name.family == "microrts":
        from sparring.games.microrts.game import MicroRTS

        return MicroRTS.from_name(name)
    if name.family == "moba":
        from sparring.games.moba.game import Moba

        return Moba.from_name(name)
    if name == ("chess", "", {}):
        from sparring.chess.rules.game import Chess

        return Chess()
    if name.family == "python":
        return _users_game(name)
    raise SparringError(f"Unknown game {game!r}. The games are: {_FORMS}.")


def _users_game(name: GameName) -> Game:
    module, _, factory = name.variant.partition(":")
    if not factory:
        raise SparringError(f"Write a game of your own as python:MODULE:FACTORY, not {name}.")
    make = find_callable(import_named(module), factory)
    try:
        game = _checked(make(**name.arguments()))
    except SparringError:
        raise
    except Exception as error:
        raise SparringError(f"Making {name} failed: {describe(error)}.") from error
    # Under this name, a run can load its game again.
    game.spec = dataclasses.replace(game.spec, name=str(name))
    return game


def _checked(game: Game) -> Game:
    if not isinstance(game, Game) or not hasattr(game, "spec"):
        raise SparringError(f"A game is a name, or a sparring.Game with a spec, not {game!r:.80}.")
    game = WithRealActions(game) if game.spec.layout.reals and not isinstance(game, WrappedGame) else game
    check_conformance(game, _GAMES_CHECKED, np.random.default_rng(0))
    return game
