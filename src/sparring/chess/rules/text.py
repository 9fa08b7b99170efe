"""Small scanners of bytes, for the PGN and FEN kernels. None reads at or past `end`."""

import numpy as np
from numba import int64

from sparring.core.jit import inlined

NEWLINE, RETURN, SPACE, QUOTE, ZERO = b'\n\r "0'


def word(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.uint8).copy()


def byte_set(members: bytes) -> np.ndarray:
    return np.isin(np.arange(256), list(members))


@inlined
def peek(text: np.ndarray, at: int, end: int) -> int:
    return int64(text[at]) if at < end else 0


@inlined
def is_digit(byte: int) -> bool:
    return ZERO <= byte <= ZERO + 9


@inlined
def is_letter(byte: int) -> bool:
    return ord("a") <= byte | 32 <= ord("z")


@inlined
def starts_with(text: np.ndarray, at: int, end: int, prefix: np.ndarray) -> bool:
    """In either letter case, if `prefix` is in lower case."""
    if end - at < len(prefix):
        return False
    matched = 0
    while matched < len(prefix):
        byte = text[at + matched]
        if (byte | 32 if is_letter(byte) else byte) != prefix[matched]:
            return False
        matched += 1
    return True


@inlined
def equals(text: np.ndarray, at: int, end: int, whole: np.ndarray) -> bool:
    return end - at == len(whole) and starts_with(text, at, end, whole)


@inlined
def skip_spaces(text: np.ndarray, at: int, end: int) -> int:
    while at < end and text[at] <= SPACE:
        at += 1
    return at


@inlined
def line_end(text: np.ndarray, at: int, end: int) -> int:
    while at < end and text[at] != NEWLINE and text[at] != RETURN:
        at += 1
    return at


@inlined
def count_lines(text: np.ndarray, at: int, stop: int) -> int:
    """Line ends of any system."""
    lines = 0
    for index in range(at, stop):
        if text[index] <= RETURN:
            lines += text[index] == NEWLINE or (text[index] == RETURN and peek(text, index + 1, len(text)) != NEWLINE)
    return lines


@inlined
def read_number(text: np.ndarray, at: int, end: int) -> tuple[float, int]:
    """An unsigned decimal, or NaN; and where it stops."""
    began, value, scale = at, 0.0, 1.0
    while is_digit(peek(text, at, end)):
        value, at = min(10 * value + (text[at] - ZERO), 1e9), at + 1
    if peek(text, at, end) == ord(".") and is_digit(peek(text, at + 1, end)):
        at += 1
        while is_digit(peek(text, at, end)):
            scale /= 10
            value, at = value + scale * (text[at] - ZERO), at + 1
    return value if at > began else np.nan, at
