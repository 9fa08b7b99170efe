"""Each build's type tables, from `protocols.json`, which `scripts/replay_tables.py` remakes."""

import functools
import json
from collections.abc import Callable
from importlib import resources
from typing import Any, NamedTuple

import numpy as np

from sparring.replays.starcraft.bit_packed import FAILED, Compiler

_EVENT_NUMBERS = 128
# Up to this build an event's sender is a player, counted from 1. After it, the sender is a user.
LAST_BUILD_WITHOUT_USERS = 23260


class EventProgram(NamedTuple):
    code: np.ndarray
    starts: np.ndarray  # For each event number, where its program starts, or FAILED.
    names: dict[int, str]


@functools.cache
def _tables() -> dict[str, Any]:
    return json.loads(resources.files(__package__).joinpath("protocols.json").read_bytes())


@functools.lru_cache(maxsize=256)
def _candidates(build: int, column: int) -> list[int]:
    """The build's own table alone, if it has one. Else the nearest earlier, the nearest later, then the others."""
    builds = {int(known): tables[column] for known, tables in _tables()["builds"].items()}
    if build in builds:
        return [builds[build]]
    earlier = sorted(known for known in builds if known < build)
    later = sorted(known for known in builds if known > build)
    order = earlier[-1:] + later[:1] + sorted(builds, key=lambda known: abs(known - build))
    return list(dict.fromkeys(builds[known] for known in order))


def is_known(build: int) -> bool:
    return str(build) in _tables()["builds"]


def event_layouts(build: int) -> list[int]:
    return _candidates(build, 0)


def lobby_layouts(build: int) -> list[int]:
    return _candidates(build, 1)


@functools.cache
def event_program(layout: int, role_of: Callable[[str], int]) -> EventProgram:
    compiler, starts = Compiler(_tables()["types"], role_of), np.full(_EVENT_NUMBERS, FAILED, np.int64)
    events = _tables()["events"][layout]
    for number, name, part in events:
        starts[number] = compiler.add(part, name)
    return EventProgram(compiler.code(), starts, {number: name for number, name, _ in events})


@functools.cache
def lobby_program(layout: int, role_of: Callable[[str], int]) -> np.ndarray:
    compiler = Compiler(_tables()["types"], role_of)
    compiler.add(layout, "")
    return compiler.code()
