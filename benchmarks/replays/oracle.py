"""Blizzard's s2protocol as a judge of the replay decoder."""

import functools
import importlib.util
from pathlib import Path

import mpyq
import numpy as np
import s2protocol
from s2protocol.decoders import BitPackedBuffer

from sparring.replays.starcraft import bit_packed, protocols, tracker

NEWEST = 98310  # Its table decodes the parts that describe themselves, for every build.
_VERSIONS = Path(s2protocol.__file__).with_name("versions")
_PATHS: dict[str, int] = {}
_TRACKED = {
    tracker.BORN: ("m_unitTypeName", "m_controlPlayerId", "m_upkeepPlayerId", "m_x", "m_y"),
    tracker.DIED: ("m_killerPlayerId", "m_x", "m_y"),
}
_TRACKED[tracker.BEGUN] = _TRACKED[tracker.BORN]
_TRACKED = {event: ("m_unitTagIndex", "m_unitTagRecycle", *names) for event, names in _TRACKED.items()}
_TRACKED[tracker.SETUP] = ("m_playerId", "m_type", "m_userId", "m_slotId")


@functools.cache
def protocol(build: int):
    """Loaded from its file, because the package's own loader needs a module that Python 3.12 removed."""
    path = _VERSIONS / f"protocol{build}.py"
    if not path.exists() or build <= protocols.LAST_BUILD_WITHOUT_USERS:
        return None
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def parts(path: Path) -> tuple[int, bytes, bytes]:
    """The build, the game events and the tracker events, as the peers read them."""
    with path.open("rb") as file:
        archive = mpyq.MPQArchive(file, listfile=False)
        header = protocol(NEWEST).decode_replay_header(archive.header["user_data_header"]["content"])
        events, tracked = (archive.read_file(f"replay.{name}.events") or b"" for name in ("game", "tracker"))
    return header["m_version"]["m_baseBuild"], events, tracked


def _leaves(value, path: str):
    if isinstance(value, dict):
        for name, part in value.items():
            yield from () if name.startswith("_") else _leaves(part, f"{path}.{name}")
    elif isinstance(value, list):
        for part in value:
            yield from _leaves(part, f"{path}[]")
    elif value is not None:
        yield path, value


def their_game_events(build: int, content: bytes) -> list[tuple]:
    found = []
    for event in protocol(build).decode_replay_game_events(content):
        name = event["_event"].removeprefix("NNet.Game.")
        found.append((event["_gameloop"], event["_userid"]["m_userId"], name, list(_leaves(event, name))))
    return found


def _every_path(path: str) -> int:
    return _PATHS.setdefault(path, len(_PATHS))


def _bits_at(content: bytes, bit: int, count: int) -> int:
    buffer = BitPackedBuffer(content[bit // 8 : (bit + count) // 8 + 1])
    buffer.read_bits(bit % 8)
    return buffer.read_bits(count)


def our_game_events(build: int, content: bytes) -> list[tuple]:
    """Every field of every event, in the same form."""
    code, starts, names = protocols.event_program(protocols.event_layouts(build)[0], _every_path)
    paths = list(_PATHS)
    operations, widths = ({row[3]: row[column] for row in code.tolist()} for column in (0, 1))
    # Choices and arrays have tokens of their own, where s2protocol has only its nesting.
    inner = {row[3] for row, after in zip(code.tolist(), code[1:, 0], strict=False) if after == bit_packed._UNLESS}
    inner |= {role for role, operation in operations.items() if operation == bit_packed._ARRAY}
    data, tokens, stack = np.frombuffer(content, np.uint8), np.empty((1 << 16, 2), np.int64), np.empty(32, np.int64)
    found, bit, tick = [], 0, 0
    while bit < 8 * len(data):
        bit, later, sender, number, count = bit_packed.next_event(code, starts, data, bit, tokens, stack)
        if bit == bit_packed.FAILED:
            raise ValueError(f"event {len(found)} cannot be decoded")
        leaves, rows = [], iter(tokens[:count].tolist())
        for role, value in rows:
            if operations[role] == bit_packed._BLOB:
                value = content[(start := next(rows)[1] // 8) : start + value]
            elif operations[role] == bit_packed._BITS:
                value = (value, _bits_at(content, next(rows)[1], value))
            elif widths[role] == 64:
                value %= 1 << 64
            leaves += [] if role in inner else [(paths[role], value)]
        tick += later
        found.append((tick, sender, names[number], leaves))
    return found


def their_tracker_events(content: bytes) -> list[list[int]]:
    def plain(value):
        return tracker.ABSENT if value is None else tracker.name_hash(value) if isinstance(value, bytes) else value

    events = protocol(NEWEST).decode_replay_tracker_events(content)
    return [
        [event["_eventid"], event["_gameloop"] % 2**32, *(plain(event[name]) for name in _TRACKED[event["_eventid"]])]
        for event in events
        if event["_eventid"] in _TRACKED
    ]


def our_tracker_events(content: bytes) -> list[list[int]]:
    rows = tracker.read_events(content).tolist()
    return [[event, tick % 2**32, *fields[: len(_TRACKED[event])]] for *fields, event, tick in rows]


def agrees(path: Path) -> bool | None:
    """None if s2protocol cannot read the file."""
    build, events, tracked = parts(path)
    if protocol(build) is None:
        return None
    same_events = our_game_events(build, events) == their_game_events(build, events)
    return same_events and (not tracked or our_tracker_events(tracked) == their_tracker_events(tracked))
