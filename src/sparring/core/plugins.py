"""Every game comes in through the entry-point group `sparring.games`. See docs/guides/plug-ins.md."""

import functools
import logging
import pkgutil
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Any

from sparring.core.user_code import describe

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """What sparring needs to know of a game when it has only the game's name. The rest is on the `Game`.

    Each function or class may be given as "MODULE:NAME". It is then imported only when it is needed.
    """

    game: Any  # Makes the Game from the name that was typed, which has `variant`, `parameters` and `arguments()`.
    usage: str = ""  # How to write that name, if there is more to it than the entry point's.
    extra: tuple[str, str] | None = None  # A module that it needs, and the extra of sparring that installs it.
    model: Any = None  # A `Family`, for a game that brings a model of its own.
    players: Mapping[str, Any] = field(default_factory=dict)  # By prefix: a Policy that runs a program, PREFIX:COMMAND.
    replay_viewer: Any = None  # A `PlaySession` that is made from a recording and a game's index in it.
    action_logs: Any = None  # Reads a recording for the audit.
    runs_code: bool = False  # Whether the name can choose code to run. A stored name then needs the user's consent.
    takes_settings: bool = False  # Whether `game` also takes the recipe's `game` table.
    needs_check: bool = True  # Whether each load plays a few random games, to check the protocol.


def resolve(part: Any) -> Any:
    return pkgutil.resolve_name(part) if isinstance(part, str) else part


@functools.cache
def plugins() -> dict[str, Plugin]:
    """By name. A broken one is left out, so that it cannot stop the others. The built-in ones cannot be replaced."""
    found: dict[str, Plugin] = {}
    for point in sorted(
        entry_points(group="sparring.games"), key=lambda p: (not p.value.startswith("sparring."), p.name)
    ):
        try:
            if not isinstance(plugin := point.load(), Plugin):
                raise TypeError("it is not a sparring.Plugin")
            if found.setdefault(point.name.lower(), plugin) is not plugin:
                raise ValueError("another plug-in has its name")
        except Exception as error:
            _log.warning("The plug-in %s = %s is left out. %s.", point.name, point.value, describe(error))
    return found


def plugin_for(name: str) -> Plugin | None:
    """The plug-in that a game's name begins with."""
    return plugins().get(re.split("[:(]", name)[0].strip().lower())
