"""Split a game's name, `family[:variant][(key=value,...)]`, into its parts."""

import re
from typing import NamedTuple

from sparring.errors import SparringError

# Brackets hold parameters only at the very end, because file names have them too: "(2)Benzene.scxA.xml".
_PARAMETERS = re.compile(r"\(([^()]*)\)$")


class GameName(NamedTuple):
    family: str
    variant: str
    parameters: dict[str, str]


def parse_game_name(text: str) -> GameName:
    name, parameters = text.strip(), {}
    if found := _PARAMETERS.search(name):
        name = name[: found.start()].rstrip()
        for setting in filter(str.strip, found[1].split(",")):
            key, equals, value = (part.strip() for part in setting.partition("="))
            if not equals or key in parameters:
                raise SparringError(f"In {text!r}, write each parameter once, as key=value; found {setting.strip()!r}.")
            parameters[key] = value
    family, _, variant = name.partition(":")
    return GameName(family.strip().lower(), variant.strip(), parameters)
