"""Build a recipe from layers: the game's defaults, a TOML file, then single settings."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sparring.errors import SparringError
from sparring.games.protocol import GameSpec
from sparring.records.files import first_problem
from sparring.training.recipe import Recipe

_BUILT_IN = Path(__file__).with_name("recipes")
_MAX_BYTES = 1 << 20


def read_recipe_file(name: str) -> dict[str, Any]:
    built_in = {path.stem: path for path in sorted(_BUILT_IN.glob("*.toml"))}
    path = built_in.get(name, Path(name).expanduser())
    if not path.is_file():
        raise SparringError(f"Unknown recipe {name!r}. Use {', '.join(built_in)} or the path of a TOML file.")
    if path.stat().st_size > _MAX_BYTES:
        raise SparringError(f"The recipe {name} is over the limit of {_MAX_BYTES >> 20} MiB.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise SparringError(f"The recipe {name} is not valid TOML in UTF-8: {error}.") from error


def parse_setting(text: str) -> tuple[str, Any]:
    """KEY=VALUE, with a TOML value. A word needs no quotes."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise SparringError(f"Write a setting as KEY=VALUE, such as ppo.clip=0.1, not {text!r}.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, {"true": True, "false": False}.get(value.lower(), value)


def flatten(tables: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one, with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in tables.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) and value else {prefix + key: value}
    return flat


def resolve_recipe(spec: GameSpec, layers: Iterable[Mapping[str, Any]]) -> Recipe:
    """Later layers win, key by key."""
    settings = flatten(Recipe().model_dump())
    known = {*settings, *(f"reward.weights.{event}" for event in spec.events)}
    for layer in layers:
        for key, value in flatten(layer).items():
            if value == {} and any(other.startswith(f"{key}.") for other in known):
                continue
            if key not in known:
                raise SparringError(f"Unknown recipe key {key!r}. {_hint(key, known, spec)}")
            settings[key] = _as_meant(value)
    tables: dict[str, Any] = {}
    for key, value in settings.items():
        *path, last = key.split(".")
        table = tables
        for part in path:
            table = table.setdefault(part, {})
        table[last] = value
    try:
        return Recipe.model_validate(tables)
    except ValidationError as error:
        raise SparringError(f"Bad recipe setting {first_problem(error)}.") from error


def _as_meant(value: Any) -> Any:
    """People write a count as 2e6 and a fraction as .1, which TOML reads as a float and not at all."""
    if isinstance(value, str) and re.fullmatch(r"-?(\.\d+|\d+\.)", value):
        value = float(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _hint(key: str, known: set[str], spec: GameSpec) -> str:
    if key.startswith("reward.weights."):
        return f"The events of {spec.name} are: {', '.join(spec.events)}."
    misplaced = sorted(other for other in known if other.split(".")[-1] == key.split(".")[-1])
    close = misplaced or difflib.get_close_matches(key, sorted(known), n=1)
    return f"Did you mean {' or '.join(close)}?" if close else "The keys are listed in docs/recipes.md."
