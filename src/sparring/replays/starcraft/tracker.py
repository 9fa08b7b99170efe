"""The units of a game, their deaths and its players' ids, from the tracker events."""

from dataclasses import dataclass

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.jit import kernel
from sparring.replays.starcraft import unit_names
from sparring.replays.starcraft.bit_packed import FAILED
from sparring.replays.starcraft.versioned import BLOB, DEPTH, NUMBER, START, TAG, TYPE, VALUE, new_memory, read_value

ABSENT = -1
BORN, DIED, BEGUN, SETUP = 1, 2, 6, 9
# The numbers of these events' fields. All but a setup start with the unit's index and recycle count.
_NAME, _OWNER, _BORN_X, _BORN_Y = 2, 3, 5, 6
_KILLER, _DIED_X, _DIED_Y = 2, 3, 4
_PLAYER, _USER, _SLOT = 0, 2, 3
_FIELDS = 7
_EVENT, _TICK = _FIELDS, _FIELDS + 1
_LEAST_EVENT_BYTES = 16
_FIRST_BUILD_IN_CELLS = 27950  # Before it, the tracker's places are in units of four cells.

UNIT = np.dtype([(name, np.int64) for name in ("tag", "role", "owner", "x", "y")] + [("counts", bool)])


@dataclass(frozen=True)
class Tracked:
    units: np.ndarray  # Of UNIT, sorted by tag.
    deaths: np.ndarray  # Rows of tick, x, y, owner and killer, for units that count.
    setups: list[tuple[int, int, int]]  # Player id, user id and lobby slot.
    races: dict[int, str]  # By player id.


def read_events(content: bytes) -> np.ndarray:
    """Rows of an event's first fields, then its number and tick. A name is its hash."""
    rows = np.empty((len(content) // _LEAST_EVENT_BYTES + 1, _FIELDS + 2), np.int32)
    count = _read_events(np.frombuffer(content, np.uint8), rows, *new_memory())
    if count == FAILED:
        raise SparringError("its tracker events cannot be decoded")
    return rows[:count]


def read_tracker(content: bytes, build: int) -> Tracked:
    rows = read_events(content).astype(np.int64)
    scale = 1 if build >= _FIRST_BUILD_IN_CELLS else 4
    born, died = rows[(rows[:, _EVENT] == BORN) | (rows[:, _EVENT] == BEGUN)], rows[rows[:, _EVENT] == DIED]
    born = born[np.argsort(_tags(born), kind="stable")]
    names, which = np.unique(born[:, _NAME], return_inverse=True)
    known = [_NAMES.get(name) for name in names.tolist()]
    units = np.empty(len(born), UNIT)
    units["tag"], units["owner"] = _tags(born), born[:, _OWNER]
    units["x"], units["y"] = scale * born[:, _BORN_X], scale * born[:, _BORN_Y]
    units["role"] = np.array([unit_names.ROLES.get(name or "", unit_names.SOLDIER) for name in known], int)[which]
    units["counts"] = np.array([name not in unit_names.FREE_UNITS for name in known], bool)[which]

    died = died[np.isin(_tags(died), units["tag"][units["counts"]]) & (died[:, _TICK] >= 0)]
    died = died[np.argsort(died[:, _TICK], kind="stable")]
    owners = units["owner"][np.searchsorted(units["tag"], _tags(died))]
    deaths = np.column_stack([died[:, _TICK], scale * died[:, [_DIED_X, _DIED_Y]], owners, died[:, _KILLER]])
    first_workers = born[(units["role"] == unit_names.WORKER) & (born[:, _TICK] == 0)][:, [_OWNER, _NAME]].tolist()
    races = {owner: race for owner, name in first_workers if (race := unit_names.RACES.get(_NAMES[name]))}
    setups = rows[rows[:, _EVENT] == SETUP][:, [_PLAYER, _USER, _SLOT]]
    return Tracked(units, deaths, list(map(tuple, setups.tolist())), races)


def _tags(rows: np.ndarray) -> np.ndarray:
    return (rows[:, 0] << 18) + rows[:, 1]


def name_hash(name: bytes | np.ndarray) -> int:
    value = 0
    for byte in name:
        value = (value * 16_777_619 + byte) & 0x7FFFFFFF
    return value


_compiled_name_hash = kernel(name_hash)
_NAMES = {name_hash(name.encode()): name for name in [*unit_names.ROLES, *unit_names.FREE_UNITS]}


@kernel
def _read_events(data: np.ndarray, rows: np.ndarray, tokens: np.ndarray, stack: np.ndarray) -> int:
    at = count = tick = 0
    while at < len(data):
        at, length = read_value(data, at, tokens, stack)
        if at == FAILED:
            return FAILED
        # The step wraps round to a negative one where a game was recovered from an earlier moment.
        tick = int(np.int32(tick + tokens[length - 1, VALUE]))
        at, length = read_value(data, at, tokens, stack)
        if at == FAILED:
            return FAILED
        event = tokens[0, VALUE]
        at, length = read_value(data, at, tokens, stack)
        if at == FAILED or count == len(rows):
            return FAILED
        if event not in (BORN, DIED, BEGUN, SETUP):
            continue
        row, field = rows[count], ABSENT
        row[:] = ABSENT
        row[_EVENT], row[_TICK] = event, tick
        count += 1
        for token in tokens[1:length]:
            # Deeper tokens are the values of optional fields.
            field = token[TAG] if token[DEPTH] == 1 else field
            if 0 <= field < _FIELDS and token[TYPE] == NUMBER:
                row[field] = token[VALUE]
            elif 0 <= field < _FIELDS and token[TYPE] == BLOB:
                row[field] = _compiled_name_hash(data[token[START] : token[START] + token[VALUE]])
    return count
