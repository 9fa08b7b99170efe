"""Build a recipe from layers: the game's defaults, a TOML file, then single settings."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from sparring.core.errors import SparringError
from sparring.core.files import first_problem, read_toml
from sparring.core.game_settings import GameSettings
from sparring.core.protocol import GameSpec
from sparring.core.settings import Settings
from sparring.league.roster import found_league
from sparring.runs.recipe import Recipe

Kind = TypeVar("Kind", bound=Settings)
NEW_RUN = "Choose another --out for a new run."
_BUILT_IN = Path(__file__).with_name("recipes")
_MAX_BYTES = 1 << 20
# Not in the models, which must go on reading runs that were stored with more.
_MOST = {"budget.minutes": 10**9, "budget.steps": 10**15}
_WEIGHTS, _MEMBERS = "reward.weights.", "reward.members."


def read_recipe_file(name: str) -> dict[str, Any]:
    built_in = {path.stem: path for path in sorted(_BUILT_IN.glob("*.toml"))}
    path = built_in.get(name, Path(name).expanduser())
    if not path.is_file():
        raise SparringError(f"Unknown recipe {name!r}. Use {', '.join(built_in)} or the path of a TOML file.")
    return read_toml(path, _MAX_BYTES)


def is_built_in(layer: Mapping[str, Any]) -> bool:
    return any(layer == read_recipe_file(path.stem) for path in _BUILT_IN.glob("*.toml"))


def parse_setting(text: str) -> tuple[str, Any]:
    """KEY=VALUE, with a TOML value. A word needs no quotes."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise SparringError(f"Write a setting as KEY=VALUE, such as learner.clip=0.1, not {text!r}.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, {"true": True, "false": False}.get(value.lower(), value)


def user_layers(
    recipe: str | Path | None, minutes: float | None, seed: int | None, settings: Mapping[str, Any] | None
) -> list[dict[str, Any]]:
    """What the user gave, weakest first."""
    layers = [read_recipe_file(str(recipe))] if recipe else []
    layers += [{key: value for key, value in [("budget.minutes", minutes), ("seed", seed)] if value is not None}]
    layers += [dict(settings or {})]
    if minutes is not None:
        if "budget.steps" in flatten(settings or {}):
            raise SparringError("Give either minutes or budget.steps, not both.")
        layers += [{"budget.steps": None}]
    return layers


def flatten(tables: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one, with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in tables.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) and value else {prefix + key: value}
    return flat


def check_unchanged(before: Settings, after: Settings, may_change: tuple[str, ...], run: Path) -> None:
    """Refuse to resume a run with other settings, apart from those whose keys begin as in `may_change`."""
    old = flatten(before.model_dump())
    for key, value in flatten(after.model_dump()).items():
        if value != old.get(key) and not key.startswith(may_change):
            raise SparringError(f"{run} was started with {key} = {old.get(key)}, not {value}. {NEW_RUN}")


def game_settings(layers: Iterable[Mapping[str, Any]]) -> GameSettings:
    """Just the `game` table, which is needed to load the game that the rest is checked against."""
    keys = [{key: value for key, value in flatten(layer).items() if key.split(".")[0] == "game"} for layer in layers]
    return resolve(Recipe, keys).game


def resolve_recipe(spec: GameSpec, layers: Iterable[Mapping[str, Any]]) -> Recipe:
    """Later layers win, key by key."""
    recipe = resolve(Recipe, layers, spec.events)
    members = {name for member in found_league(recipe.league, []).learners() for name in (member.name, member.role)}
    if strays := sorted(set(recipe.reward.members) - members):
        raise SparringError(f"reward.members names {strays[0]!r}, but the league has {', '.join(sorted(members))}.")
    return recipe


def resolve(kind: type[Kind], layers: Iterable[Mapping[str, Any]], events: Sequence[str] = ()) -> Kind:
    defaults = flatten(kind().model_dump())
    settings: dict[tuple[str, ...], Any] = {}
    for layer in layers:
        for key, value in flatten(layer).items():
            if value == {} and (
                key.startswith(_MEMBERS) or any(f"{other}.".startswith(f"{key}.") for other in defaults)
            ):
                continue
            # An event's name may itself have dots in it.
            path = key.split(".", 2 if key.startswith(_WEIGHTS) else 3)
            is_reward = key.startswith(_WEIGHTS) or (key.startswith(_MEMBERS) and len(path) == 4)
            if not (is_reward and path[-1] in events) and defaults.get(key, {}) == {}:
                raise SparringError(f"Unknown recipe key {key!r}. {_hint(key, set(defaults), events)}")
            settings[tuple(path)] = _as_meant(value, defaults.get(key))
    tables: dict[str, Any] = {}
    for (*path, last), value in settings.items():
        table = tables
        for part in path:
            table = table.setdefault(part, {})
        table[last] = value
    try:
        resolved = kind.model_validate(tables)
    except ValidationError as error:
        raise SparringError(f"Bad recipe setting {first_problem(error)}.") from error
    for key, most in _MOST.items():
        if (settings.get(tuple(key.split("."))) or 0) > most:
            raise SparringError(f"Bad recipe setting {key}: it can be at most {most:,}.")
    return resolved


def _as_meant(value: Any, default: Any) -> Any:
    """People write a count as 2e6 and a fraction as .1, which TOML reads as a float and not at all.

    They also give one name where a list is wanted.
    """
    if isinstance(value, str) and isinstance(default, list):
        return [name.strip() for name in value.strip("[]").split(",")]
    if isinstance(value, str) and re.fullmatch(r"-?(\.\d+|\d+\.)", value):
        value = float(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _hint(key: str, known: set[str], events: Sequence[str]) -> str:
    if key.startswith((_WEIGHTS, _MEMBERS)):
        return f"The game's events are: {', '.join(events) or 'none'}."
    misplaced = sorted(other for other in known if other.split(".")[-1] == key.split(".")[-1])
    close = misplaced or difflib.get_close_matches(key, sorted(known), n=1)
    return f"Did you mean {' or '.join(close)}?" if close else "The keys are listed in docs/reference/recipe-keys.md."
