"""Load a game from OpenSpiel, or say in one line why it cannot be played."""

import contextlib
import difflib
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

import pyspiel

from sparring.core.errors import SparringError

_TYPE = pyspiel.GameType


def load_spiel(text: str) -> Any:
    """`text` is OpenSpiel's own game string, which may hold another game as a parameter."""
    text = re.sub(r"\s*([(),=])\s*", r"\1", text.strip())
    name = text.partition("(")[0]
    if name.startswith("python_"):
        import open_spiel.python.games  # noqa: F401  (Importing registers them.)
    if name not in pyspiel.registered_names():
        close = difflib.get_close_matches(name, pyspiel.registered_names(), n=3) or ["kuhn_poker", "connect_four"]
        raise SparringError(f"OpenSpiel has no game {name!r}. Did you mean {' or '.join(close)}?")
    try:
        with silenced():
            game = pyspiel.load_game(name, _as_declared(name, pyspiel.game_parameters_from_string(text)))
            game.new_initial_state()
    except (RuntimeError, ValueError, TypeError, IndexError) as error:
        raise SparringError(f"OpenSpiel cannot load {text}: {' '.join(str(error).split())[:400]}") from error
    kind = game.get_type()
    if game.num_players() != 2:
        advice = " Add (players=2)." if kind.min_num_players <= 2 <= kind.max_num_players else ""
        raise SparringError(f"openspiel:{text} is for {game.num_players()} players, not 2.{advice}")
    if kind.utility not in (_TYPE.Utility.ZERO_SUM, _TYPE.Utility.CONSTANT_SUM):
        raise SparringError(f"openspiel:{text} is not zero-sum, so beating the opponent is not its aim.")
    if not (kind.provides_information_state_tensor or kind.provides_observation_tensor):
        raise SparringError(f"openspiel:{text} has neither an observation nor an information-state tensor.")
    return game


def _as_declared(name: str, parameters: dict[str, Any]) -> dict[str, Any]:
    """OpenSpiel refuses `komi=7` for a float and `stack=100` for a string."""
    declared = next(game for game in pyspiel.registered_games() if game.short_name == name).parameter_specification
    given = {key: value for key, value in parameters.items() if key != "name"}
    for key, value in given.items():
        if type(value) is int and type(declared.get(key)) in (float, str):
            given[key] = type(declared[key])(value)
    return given


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """OpenSpiel prints each error from C++ before it raises it."""
    sys.stderr.flush()
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)
