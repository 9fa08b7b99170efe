"""Decode the parts of a replay that describe themselves: its header, details and tracker events."""

from typing import Any

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.jit import inlined, internal, kernel
from sparring.replays.starcraft.bit_packed import DEEPEST, FAILED

# The byte before each value says what it is.
ARRAY, BITS, BLOB, CHOICE, OPTIONAL, STRUCT, BYTE, FOUR_BYTES, EIGHT_BYTES, NUMBER = range(10)
# A token's columns. Its tag is its field in a struct. Its value is a number, a length or a count of parts.
DEPTH, TAG, TYPE, VALUE, START = range(5)
_MOST_TOKENS = 1 << 16


def new_memory() -> tuple[np.ndarray, np.ndarray]:
    return np.empty((_MOST_TOKENS, 5), np.int64), np.empty((DEEPEST, 2), np.int64)


def decode(content: bytes, name: str) -> Any:
    """A struct becomes a dict by field number, and a blob or a fixed number of bytes stays bytes."""
    tokens, stack = new_memory()
    at, count = _read_first(np.frombuffer(content, np.uint8), tokens, stack)
    if at == FAILED:
        raise SparringError(f"its {name} cannot be decoded")
    rows = iter(tokens[:count].tolist())

    def build() -> tuple[int, Any]:
        _, tag, kind, value, start = next(rows)
        if kind in (STRUCT, CHOICE):
            return tag, dict(build() for _ in range(value))
        if kind == ARRAY:
            return tag, [build()[1] for _ in range(value)]
        if kind == OPTIONAL:
            return tag, build()[1] if value else None
        return tag, value if kind in (NUMBER, BYTE) else content[start : start + value]

    return build()[1]


@inlined
def _read_number(data: np.ndarray, at: int) -> tuple[int, int]:
    """Seven bits a byte, the lowest first; the lowest of all is the sign."""
    magnitude: Any = 0
    for index in range(min(10, len(data) - at)):
        byte = np.int64(data[at + index])
        magnitude |= (byte & 0x7F) << 7 * index - 1 if index else (byte & 0x7F) >> 1
        if byte < 0x80:
            return at + index + 1, -magnitude if data[at] & 1 else magnitude
    return FAILED, 0


@kernel
def _read_first(data: np.ndarray, tokens: np.ndarray, stack: np.ndarray) -> tuple[int, int]:
    """For Python to call, so that `read_value` is compiled only once."""
    return read_value(data, 0, tokens, stack)


@internal
def read_value(data: np.ndarray, at: int, tokens: np.ndarray, stack: np.ndarray) -> tuple[int, int]:
    """List a value and its parts, each after its parent. Returns the byte after it, or FAILED, and the count."""
    count = depth = 0
    stack[0, 0], stack[0, 1] = 1, False  # The parts left at this depth, and whether they have tags.
    while depth >= 0:
        tag = 0
        if stack[depth, 1]:
            at, tag = _read_number(data, at)
        if at == FAILED or at >= len(data) or data[at] > NUMBER or count == len(tokens):
            return FAILED, 0
        kind, value = data[at], 1
        at += 1
        if kind <= BLOB or kind in (STRUCT, NUMBER):
            at, value = _read_number(data, at)
        elif kind in (OPTIONAL, BYTE):
            if at == len(data):
                return FAILED, 0
            at, value = at + 1, int(data[at] if kind == BYTE else data[at] != 0)
        elif kind != CHOICE:
            value = 4 if kind == FOUR_BYTES else 8
        if at == FAILED or (kind not in (NUMBER, BYTE) and not 0 <= value <= 8 * len(data)):
            return FAILED, 0
        if kind == BITS:
            value = value + 7 >> 3
        token = tokens[count]
        token[DEPTH], token[TAG], token[TYPE], token[VALUE], token[START] = depth, tag, kind, value, at
        count += 1
        stack[depth, 0] -= 1
        if kind in (BITS, BLOB, FOUR_BYTES, EIGHT_BYTES):
            at += value
        elif kind not in (NUMBER, BYTE):
            depth += 1
            if depth == len(stack):
                return FAILED, 0
            stack[depth, 0], stack[depth, 1] = value, kind in (STRUCT, CHOICE)
        while depth >= 0 and stack[depth, 0] == 0:
            depth -= 1
    return (FAILED, 0) if at > len(data) else (at, count)
