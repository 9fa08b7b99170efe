"""A game, packed for a node that shares no files with this one."""

import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import NamedTuple, Self

from ray import cloudpickle

from sparring.core.game_settings import GameSettings
from sparring.core.limited import under_limits
from sparring.core.limits import Limits
from sparring.core.protocol import Game
from sparring.games.registry import load_game

_BY_NAME = ("openspiel:", "pettingzoo:", "python:")


class GameParcel(NamedTuple):
    name: str
    settings: GameSettings
    limits: Limits | None
    sources: dict[str, bytes]  # The user's modules from the working folder.
    pickled: bytes | None  # A built-in game, with any map; or one that was given as an object.

    @classmethod
    def of(cls, game: Game) -> Self:
        here, own = Path.cwd(), Path(sys.modules["sparring"].__path__[0])
        installed = [own, *(Path(sysconfig.get_path(kind)) for kind in ("purelib", "platlib", "stdlib"))]
        files = {Path(file) for module in list(sys.modules.values()) if (file := vars(module).get("__file__"))}
        sources = {
            file.relative_to(here).as_posix(): file.read_bytes()
            for file in files
            if file.suffix == ".py" and file.is_relative_to(here) and not any(map(file.is_relative_to, installed))
        }
        pickled = None if game.spec.name.startswith(_BY_NAME) else cloudpickle.dumps(game)
        return cls(game.spec.name, game.settings, game.spec.limits, sources, pickled)

    def opened(self) -> Game:
        if self.sources:
            _unpack(self.sources)
        if self.pickled:
            return cloudpickle.loads(self.pickled)
        # A worker is one core's worth already, so a slow game gets no processes of its own.
        settings = self.settings.model_copy(update={"workers": 0}) if self.name.startswith("pettingzoo:") else None
        return under_limits(load_game(self.name, settings), self.limits)


_folders: list[tempfile.TemporaryDirectory] = []  # Each lasts as long as the process.


def _unpack(sources: dict[str, bytes]) -> None:
    _folders.append(folder := tempfile.TemporaryDirectory(prefix="sparring-"))
    for name, content in sources.items():
        (path := Path(folder.name, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    sys.path.insert(0, folder.name)
