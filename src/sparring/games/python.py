"""A game in sparring's own protocol, from any module: `python:MODULE:FACTORY`."""

from typing import Any

from sparring.core.errors import SparringError
from sparring.core.names import GameName
from sparring.core.plugins import Plugin
from sparring.core.user_code import find_callable, import_named


def _make(name: GameName) -> Any:
    module, _, factory = name.variant.partition(":")
    if not factory:
        raise SparringError(f"Write a game of your own as python:MODULE:FACTORY, not {name}.")
    return find_callable(import_named(module), factory)(**name.arguments())


PLUGIN = Plugin(game=_make, usage="python:MODULE:FACTORY", runs_code=True)
