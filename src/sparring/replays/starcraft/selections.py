"""Follow a user's selection and control groups. Each is a row: its size, then its units' tags in rising order."""

import numpy as np

from sparring.core.jit import inlined
from sparring.replays.starcraft.bit_packed import read_bits

ACTIVE = 10  # The selection itself. Those below it are control groups.
GROUPS = 16
ROOM = 1024  # The game selects at most 500 units.


@inlined
def _place_of(tag: int, tags: np.ndarray) -> int:
    """As `np.searchsorted`, which would take Numba a quarter of the audit's compiling."""
    low, high = 0, len(tags)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if tags[middle] < tag else (low, middle)
    return low


@inlined
def add(group: np.ndarray, tag: int) -> None:
    size = group[0]
    at = 1 + _place_of(tag, group[1 : 1 + size])
    if size + 1 < len(group) and (at > size or group[at] != tag):
        for index in range(size, at - 1, -1):
            group[index + 1] = group[index]
        group[at], group[0] = tag, size + 1


@inlined
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for index in range(source[0] + 1):
        target[index] = source[index]


@inlined
def mark_from_mask(marks: np.ndarray, data: np.ndarray, bit: int, length: int) -> None:
    """A mask is stored eight places at a time, with the first of them in the lowest bit."""
    for first in range(0, length, 8):
        width = min(8, length - first)
        eight = read_bits(data, bit + first, width)
        for index in range(width):
            marks[first + index] = eight >> index & 1


@inlined
def drop(group: np.ndarray, marks: np.ndarray, marked: bool) -> None:
    """Remove the units whose mark is as given."""
    size = 0
    for index in range(group[0]):
        if marks[index] != marked:
            size += 1
            group[size] = group[index + 1]
    group[0] = size


@inlined
def describe(group: np.ndarray, tags: np.ndarray, roles: np.ndarray) -> tuple[int, int]:
    """A hash of the units, and their highest role."""
    digest = role = 0
    for tag in group[1 : 1 + group[0]]:
        digest = (digest * 1_000_003 + tag) % 4_294_967_291
        role = max(role, role_of(tag, tags, roles))
    return digest, role


@inlined
def role_of(tag: int, tags: np.ndarray, roles: np.ndarray) -> int:
    at = _place_of(tag, tags)
    return roles[at] if at < len(tags) and tags[at] == tag else 0
