"""Find a game by its name."""

from sparring.errors import SparringError
from sparring.games.microrts.game import MicroRTS
from sparring.games.names import parse_game_name
from sparring.games.protocol import Game

_FAMILIES = {"microrts": MicroRTS.from_name}


def load_game(text: str) -> Game:
    name = parse_game_name(text)
    if name.family not in _FAMILIES:
        raise SparringError(f"Unknown game {text!r}. The games are: {', '.join(_FAMILIES)}.")
    return _FAMILIES[name.family](name)
