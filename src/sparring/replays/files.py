"""Find replays and recordings, and audit each on its own, on every core."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import joblib

from sparring.core import recording
from sparring.core.action_log import ActionLog
from sparring.core.errors import SparringError
from sparring.replays.measures.copies import Fingerprint, fingerprint
from sparring.replays.measures.summary import Method, Row, summarise_game
from sparring.replays.rows import pack
from sparring.replays.starcraft import replay

# Threads share the third of the work that is Python. Processes do not, but take a second or two to start.
_FILES_FOR_PROCESSES = 1000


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
        # Names that start with ._ are the metadata files that macOS leaves beside copies.
        inside = (file for file in path.rglob("*") if file.suffix.lower() in (replay.SUFFIX, recording.SUFFIX))
        found += sorted(file for file in inside if not file.is_dir() and not file.name.startswith("._"))
    if not found:
        raise SparringError(f"There is no *.SC2Replay or *{recording.SUFFIX} file in {', '.join(map(str, paths))}.")
    return found


def open_logs(path: Path) -> tuple[Sequence[int | None], Callable[[int | None], ActionLog]]:
    """The numbers of the games in a file, and a reader of each."""
    if not path.is_file():
        raise SparringError("it is not a regular file")
    if path.suffix.lower() != recording.SUFFIX:
        return [None], lambda _: replay.read_replay(path)
    from sparring.games.microrts.action_logs import ActionLogs

    recorded = recording.read_recording(path)
    logs = ActionLogs(recorded)
    return range(1, len(recorded.games) + 1), lambda number: logs.of((number or 1) - 1)


def audit_file(path: Path, method: Method) -> list[Audited | Failure]:
    try:
        numbers, read = open_logs(path)
    except (SparringError, OSError) as error:
        return [Failure(str(path), str(error))]
    found: list[Audited | Failure] = []
    for number in numbers:
        try:
            game = read(number)
        except (SparringError, OSError) as error:
            found.append(Failure(str(path), str(error)))
            continue
        row: Row = {"file": str(path), "number": number, "copies": []} | summarise_game(game, method)
        found.append(Audited(Source(path, number), pack(row), fingerprint(game)))
    return found


def audit_files(files: list[Path], method: Method, cores: int | None) -> Iterator[list[Audited | Failure]]:
    """In the files' order."""
    # The first is audited here, so that on first use only one process compiles.
    first = audit_file(files[0], method)
    workers = min(cores or joblib.cpu_count(), len(files))
    kind = "processes" if len(files) >= _FILES_FOR_PROCESSES else "threads"
    others = joblib.Parallel(workers, prefer=kind, return_as="generator")
    return itertools.chain([first], others(joblib.delayed(audit_file)(path, method) for path in files[1:]))
