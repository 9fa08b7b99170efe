"""A limits profile: how fast a player may give orders and react, and how much they see."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from sparring.core.errors import SparringError
from sparring.core.files import first_problem, read_toml
from sparring.core.settings import Positive, Settings, Share

SUFFIX = ".toml"
PROFILES = Path(__file__).with_name("profiles")
NONE = "none"
FROM_RECIPE = "rollout.reaction_seconds"  # As a source.
MOST_CAPS, MOST_REACTION_SECONDS = 16, 10
_VERSION = 1
_MOST_BYTES = 1 << 16
_HOUR = 3600


class OrderCap(Settings):
    seconds: Annotated[float, Field(gt=0, le=_HOUR)]
    most: Annotated[int, Field(ge=1, le=1_000_000)]


class Camera(Settings):
    width: Positive  # In map cells.
    height: Positive
    outside_share: Share = 0.0  # Of aimed orders. People's screens differ, and some orders are aimed at icons.


class Limits(Settings):
    format: Literal["sparring limits"] = "sparring limits"
    version: Literal[1] = 1
    source: str = ""
    reaction_seconds: Annotated[float, Field(ge=0, le=MOST_REACTION_SECONDS)] = 0.0
    click_error: Annotated[float, Field(ge=0, le=1000)] = 0.0  # The standard deviation along each axis, in cells.
    orders: Annotated[tuple[OrderCap, ...], Field(max_length=MOST_CAPS, strict=False)] = ()
    camera: Camera | None = None

    @property
    def is_empty(self) -> bool:
        return are_alike(self, None)


def are_alike(one: Limits | None, other: Limits | None) -> bool:
    """Whether they bind alike, wherever they came from. None binds nothing."""
    first, second = ((limits or Limits()).model_dump(exclude={"source"}) for limits in (one, other))
    return first == second


def name_of(limits: Limits | None) -> str:
    if are_alike(limits, None):
        return NONE
    shipped = (path.stem for path in PROFILES.glob(f"*{SUFFIX}") if are_alike(read_limits(path), limits))
    return next(shipped, "its recipe's" if limits and limits.source == FROM_RECIPE else "a file's")


def read_limits(name: str | Path) -> Limits:
    """A shipped profile by its name, or a file."""
    if isinstance(name, str) and name.lower() == NONE:
        return Limits()
    shipped = {path.stem: path for path in PROFILES.glob(f"*{SUFFIX}")}
    path = shipped.get(name.lower()) if isinstance(name, str) else None
    path = path or Path(name).expanduser()
    if not path.is_file():
        raise SparringError(
            f"There are no limits {str(name)!r}. Give a TOML file, or one of: {', '.join(sorted([NONE, *shipped]))}."
        )
    fields = read_toml(path, _MOST_BYTES)
    if isinstance(version := fields.get("version"), int) and version > _VERSION:
        raise SparringError(
            f"{path} holds limits of version {version}; this release reads {_VERSION}. Upgrade sparring."
        )
    try:
        limits = Limits.model_validate(fields)
    except ValidationError as error:
        raise SparringError(f"{path}: {first_problem(error)}") from error
    if limits.is_empty:
        raise SparringError(f"{path} sets no limit: it needs [[orders]], reaction_seconds or [camera].")
    return limits


def in_words(limits: Limits) -> str:
    parts = [f"at most {cap.most} orders in {cap.seconds:g} s" for cap in limits.orders]
    parts += [f"a delay of {limits.reaction_seconds:g} s on each action"] * bool(limits.reaction_seconds)
    parts += [f"a camera of {limits.camera.width:g} by {limits.camera.height:g} cells"] if limits.camera else []
    parts += [f"clicks that stray by {limits.click_error:g} cells"] * bool(limits.click_error)
    return "; ".join(parts)


def as_toml(limits: Limits) -> str:
    tables = [("", limits.model_dump(exclude={"orders", "camera"}))]
    tables += [("[[orders]]\n", cap.model_dump()) for cap in limits.orders]
    tables += [("[camera]\n", limits.camera.model_dump())] if limits.camera else []
    return "\n".join(head + "".join(f"{k} = {json.dumps(v)}\n" for k, v in table.items()) for head, table in tables)
