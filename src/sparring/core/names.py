"""Split a game's or a player's name, `name[(key=value,...)]`, into its parts."""

import ast
import re
from typing import Any, NamedTuple

from sparring.core.errors import SparringError

# Brackets hold parameters only at the very end, because file names have them too: "(2)Benzene.scxA.xml".
_PARAMETERS = re.compile(r"\(([^()]*)\)$")
_BETWEEN_PARAMETERS = re.compile(r",(?![^\[\]]*\])")


class GameName(NamedTuple):
    family: str
    variant: str
    parameters: dict[str, str]

    def __str__(self) -> str:
        listed = ",".join(f"{key}={value}" for key, value in self.parameters.items())
        return f"{self.family}:{self.variant}".removesuffix(":") + f"({listed})" * bool(listed)

    def arguments(self) -> dict[str, Any]:
        """The parameters as Python values. What is no literal stays text."""
        return {key: _literal(value) for key, value in sorted(self.parameters.items())}


def split_parameters(text: str) -> tuple[str, dict[str, str]]:
    name, parameters = text.strip(), {}
    if found := _PARAMETERS.search(name):
        name = name[: found.start()].rstrip()
        for setting in filter(str.strip, _BETWEEN_PARAMETERS.split(found[1])):
            key, equals, value = (part.strip() for part in setting.partition("="))
            if not equals or key in parameters:
                raise SparringError(f"In {text!r}, write each parameter once, as key=value; found {setting.strip()!r}.")
            parameters[key] = value
    return name, parameters


def parse_game_name(text: str) -> GameName:
    name, parameters = split_parameters(text)
    family, _, variant = name.partition(":")
    return GameName(family.strip().lower(), variant.strip(), parameters)


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.capitalize() if text.lower() in ("true", "false", "none") else text)
    except (ValueError, SyntaxError):
        return text
