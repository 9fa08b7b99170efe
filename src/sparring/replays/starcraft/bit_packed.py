"""Decode the bit-packed parts of a replay, which only the build's type table can describe.

Types are compiled to a small program, and one kernel runs it. The program reads every field, and emits a token
(role, value) for those asked for by path, such as `SCmdEvent.m_abil.m_abilLink` or `m_slots[].m_userId`. A choice
emits its tag and an array its length. A blob or bit array emits two tokens: its length, then the bit where it starts.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from sparring.core.jit import inlined, internal, kernel

FAILED = -1
UNWANTED = -1
_INT, _BLOB, _BITS, _OPTIONAL, _UNLESS, _JUMP, _ARRAY, _AGAIN, _FAIL, _END = range(10)
_OPERATION, _WIDTH, _OFFSET, _ROLE, _TO = range(5)
_PLAIN = {"int": _INT, "blob": _BLOB, "bitarray": _BITS}
DEEPEST = 32


class Compiler:
    def __init__(self, types: list[list], role_of: Callable[[str], int]) -> None:
        self._types, self._role_of = types, role_of
        self._code: list[list[int]] = []

    def add(self, number: int, path: str) -> int:
        """Compile a type, and return where its program starts."""
        start = len(self._code)
        self._compile(number, path)
        self._append(_END)
        return start

    def code(self) -> np.ndarray:
        return np.array(self._code, np.int64)

    def _append(self, operation: int, width: int = 0, offset: int = 0, path: str | None = None) -> list[int]:
        self._code.append([operation, width, offset, UNWANTED if path is None else self._role_of(path), 0])
        return self._code[-1]

    def _compile(self, number: int, path: str) -> None:
        jumps_to_end = []
        match self._types[number]:
            case ["struct", fields]:
                for name, part in fields:
                    self._compile(part, f"{path}.{name}")
            case ["choice", offset, width, options]:
                self._append(_INT, width, offset, path)
                for tag, name, part in options:
                    test = self._append(_UNLESS, offset=tag)
                    self._compile(part, f"{path}.{name}")
                    jumps_to_end.append(self._append(_JUMP))
                    test[_TO] = len(self._code)
                self._append(_FAIL)
            case ["array", offset, width, part]:
                jumps_to_end.append(self._append(_ARRAY, width, offset, path))
                body = len(self._code)
                self._compile(part, f"{path}[]")
                self._append(_AGAIN)[_TO] = body
            case ["optional", part]:
                jumps_to_end.append(self._append(_OPTIONAL, 1))
                self._compile(part, path)
            case ["bool"]:
                self._append(_INT, 1, 0, path)
            case [plain, offset, width]:
                self._append(_PLAIN[plain], width, offset, path)
        for jump in jumps_to_end:
            jump[_TO] = len(self._code)


@inlined
def read_bits(data: np.ndarray, bit: int, count: int) -> int:
    """The low bits of a byte come first, and are the result's high bits. The caller has checked that they exist."""
    value: Any = 0
    while count:
        used = bit & 7
        taken = min(8 - used, count)
        value = value << taken | np.int64(data[bit >> 3]) >> used & (1 << taken) - 1
        bit, count = bit + taken, count - taken
    return value


@kernel
def decode_value(code: np.ndarray, data: np.ndarray, tokens: np.ndarray, stack: np.ndarray) -> tuple[int, int]:
    """For Python to call, so that `run` is compiled only once."""
    return run(code, 0, data, 0, tokens, stack)


@internal
def run(
    code: np.ndarray, at: int, data: np.ndarray, bit: int, tokens: np.ndarray, stack: np.ndarray
) -> tuple[int, int]:
    """Decode one value. Returns the bit after it, or FAILED, and the number of tokens."""
    count = depth = value = 0
    end = 8 * len(data)
    while True:
        operation, width, role, to = code[at, _OPERATION], code[at, _WIDTH], code[at, _ROLE], code[at, _TO]
        offset = code[at, _OFFSET]
        at += 1
        if operation <= _OPTIONAL or operation == _ARRAY:
            if bit + width > end or count + 2 > len(tokens):
                return FAILED, 0
            value = offset + read_bits(data, bit, width)
            bit += width
            if role != UNWANTED:
                tokens[count, 0], tokens[count, 1] = role, value
                count += 1
        if operation == _INT:
            continue
        if _BLOB <= operation <= _BITS:
            if operation == _BLOB:
                bit = bit + 7 & ~7
            if role != UNWANTED:
                tokens[count, 0], tokens[count, 1] = role, bit
                count += 1
            bit += 8 * value if operation == _BLOB else value
            if bit > end:
                return FAILED, 0
        elif operation == _ARRAY and value:
            stack[depth] = value
            depth += 1
        elif operation == _AGAIN:
            stack[depth - 1] -= 1
            if stack[depth - 1]:
                at = to
            else:
                depth -= 1
        elif operation == _END:
            return bit, count
        elif operation == _FAIL:
            return FAILED, 0
        elif operation == _JUMP or (value != offset if operation == _UNLESS else value == 0):
            at = to


@kernel
def next_event(
    code: np.ndarray, starts: np.ndarray, data: np.ndarray, bit: int, tokens: np.ndarray, stack: np.ndarray
) -> tuple[int, int, int, int, int]:
    """Returns the next event's bit or FAILED, and this one's ticks since the last, sender, number and token count."""
    width = 6 + 8 * read_bits(data, bit, 2)
    width = 32 if width == 30 else width
    if bit + 2 + width + 12 > 8 * len(data):
        return FAILED, 0, 0, 0, 0
    later = read_bits(data, bit + 2, width)
    bit += 2 + width
    sender, number = read_bits(data, bit, 5), read_bits(data, bit + 5, 7)
    if starts[number] == FAILED:
        return FAILED, 0, 0, 0, 0
    bit, count = run(code, starts[number], data, bit + 12, tokens, stack)
    return FAILED if bit == FAILED else bit + 7 & ~7, later, sender, number, count
