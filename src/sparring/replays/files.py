"""Find replays and recordings, and audit each on its own, on every core."""

import contextlib
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparring.core import recording, stopping
from sparring.core.arguments import files_under
from sparring.core.errors import SparringError
from sparring.core.plugins import plugin_for, plugins, resolve
from sparring.replays.action_log import ACTION, DEATH, ActionLog, Clock
from sparring.replays.measures.copies import Fingerprint, fingerprint
from sparring.replays.measures.fights import FightRule, find_fights
from sparring.replays.measures.summary import Method, Row, summarise_game
from sparring.replays.measures.waste import LAST_KERNEL, mark_waste
from sparring.replays.rows import pack
from sparring.replays.starcraft import replay
from sparring.runtime.compiling import compiling_ahead
from sparring.runtime.group import Group, as_given
from sparring.runtime.placement import Placement
from sparring.runtime.resources import usable_cores
from sparring.runtime.threads import Threads

# Threads share the third of the work that is Python. Processes do not, but take a second or two to start.
_FILES_FOR_PROCESSES = 1000
_FILES_AT_ONCE = 64  # For each process.


class Source(NamedTuple):
    path: Path
    number: int | None  # Of the game in a recording, from 1.


class Audited(NamedTuple):
    source: Source
    row: bytes
    fingerprint: Fingerprint


class Failure(NamedTuple):
    file: str
    reason: str


def find_files(paths: Sequence[Path]) -> list[Path]:
    """The files given, and the replays and recordings in and below the folders."""
    found = []
    for path in paths:
        if not path.exists():
            raise SparringError(f"{path} does not exist.")
        if not path.is_dir():
            found.append(path)
            continue
        found += files_under(path, (replay.SUFFIX, recording.SUFFIX))
    if not found:
        raise SparringError(f"There is no *.SC2Replay or *{recording.SUFFIX} file in {', '.join(map(str, paths))}.")
    return found


def open_logs(path: Path) -> tuple[Sequence[int | None], Callable[[int | None], ActionLog]]:
    """The numbers of the games in a file, and a reader of each."""
    if not path.is_file():
        raise SparringError("it is not a regular file")
    if path.suffix.lower() != recording.SUFFIX:
        return [None], lambda _: replay.read_replay(path)
    recorded = recording.read_recording(path)
    if not ((plugin := plugin_for(recorded.game)) and plugin.action_logs):
        known = " and ".join(name for name, each in plugins().items() if each.action_logs)
        raise SparringError(f"it is a recording of {recorded.game!r}, not of {known}")
    logs = resolve(plugin.action_logs)(recorded)
    return range(1, len(recorded.games) + 1), lambda number: logs.of((number or 1) - 1)


def audit_file(path: Path, method: Method) -> list[Audited | Failure]:
    try:
        numbers, read = open_logs(path)
    except (SparringError, OSError) as error:
        return [Failure(str(path), str(error))]
    found: list[Audited | Failure] = []
    for number in numbers:
        if stopping.is_requested():  # A thread cannot be interrupted, and a recording may hold many games.
            break
        try:
            game = read(number)
        except (SparringError, OSError) as error:
            found.append(Failure(str(path), str(error)))
            continue
        row: Row = {"file": str(path), "number": number, "copies": []} | summarise_game(game, method)
        found.append(Audited(Source(path, number), pack(row), fingerprint(game)))
    return found


def audit_files(files: list[Path], method: Method, cores: int | None) -> Generator[list[Audited | Failure], None, None]:
    """In the files' order. Close it to end its workers."""
    # The first is audited here, so that on first use only one process compiles.
    with compiling_ahead(_compile_measures, LAST_KERNEL) if cores != 1 else contextlib.nullcontext():
        first = audit_file(files[0], method)
    yield first
    rest, workers = files[1:], min(cores or usable_cores(), len(files))
    if len(files) < _FILES_FOR_PROCESSES:
        with Threads(workers) as threads:
            yield from threads.as_they_come(lambda path: audit_file(path, method), rest)
        return
    with Group(Placement(("cpu",) * workers)) as group:
        methods, size = group.replicate(as_given, method), _FILES_AT_ONCE * workers
        for start in range(0, len(rest), size):
            yield from methods.map(_audit_by, rest[start : start + size])


def _compile_measures() -> None:
    clock = Clock(16, 1.0)
    mark_waste(np.zeros(0, ACTION), clock)
    find_fights(np.zeros(0, DEATH), clock, FightRule())


def _audit_by(method: Method, path: Path) -> list[Audited | Failure]:
    return audit_file(path, method)
