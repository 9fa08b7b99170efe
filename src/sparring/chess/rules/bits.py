"""Sets of squares as 64-bit integers, and what each piece attacks. Square 0 is a1, 1 is b1 and 63 is h8.

Sets are signed, because Numba turns a mix of signed and unsigned integers into floats.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import int64
from numba.extending import intrinsic

from sparring.core.jit import inlined

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING, EMPTY = range(7)
VALUE = np.array([1, 3, 3, 5, 9, 50, 0])


def _instruction(emit: Callable[..., Any]) -> Callable[[int], int]:
    return intrinsic(lambda _, squares: (int64(int64), lambda context, builder, _, given: emit(builder, given[0])))


count = _instruction(lambda builder, squares: builder.ctpop(squares))
first = _instruction(lambda builder, squares: builder.cttz(squares, ir.IntType(1)(0)))
flipped = _instruction(lambda builder, squares: builder.bswap(squares))  # The first rank becomes the last.
up = _instruction(lambda builder, squares: builder.shl(squares, squares.type(8)))
down = _instruction(lambda builder, squares: builder.lshr(squares, squares.type(8)))
_left = _instruction(lambda builder, squares: builder.lshr(squares, squares.type(1)))


def as_set(squares: Iterable[int]) -> int:
    return (sum(1 << square for square in set(squares)) + 2**63) % 2**64 - 2**63


def _ray(square: int, right: int, forward: int, steps: int = 7) -> list[int]:
    places = ((square % 8 + step * right, square // 8 + step * forward) for step in range(1, steps + 1))
    return [8 * rank + file for file, rank in places if 0 <= file < 8 and 0 <= rank < 8]


def _reach(directions: list[tuple[int, int]], steps: int) -> np.ndarray:
    return np.array([as_set(to for way in directions for to in _ray(square, *way, steps)) for square in range(64)])


_AROUND = [(right, forward) for right in (-1, 0, 1) for forward in (-1, 0, 1) if right or forward]


def _lines() -> tuple[np.ndarray, np.ndarray]:
    between, onwards = np.zeros((2, 64, 64), np.int64)
    for square in range(64):
        for way in _AROUND:
            ray, passed = _ray(square, *way), 0
            onwards[square, ray] = as_set(ray)
            for to in ray[:-1]:
                passed |= 1 << to
                between[square, to + way[0] + 8 * way[1]] = passed
    return between, onwards


def _along_rank(file: int, occupied: int) -> int:
    reached = 0
    for ray in (range(file + 1, 8), range(file - 1, -1, -1)):
        for to in ray:
            reached |= 1 << to
            if occupied >> to & 1:
                break
    return reached


FILE_A, FILE_H = as_set(range(0, 64, 8)), as_set(range(7, 64, 8))
RANK_1, RANK_3, RANK_6, RANK_8 = (as_set(range(8 * rank, 8 * rank + 8)) for rank in (0, 2, 5, 7))
KING_REACH = _reach(_AROUND, 1)
KNIGHT_REACH = _reach([(a, b) for a in (-2, -1, 1, 2) for b in (-2, -1, 1, 2) if abs(a) != abs(b)], 1)
BETWEEN, RAY = _lines()  # [a, b]: the squares between the two, and those from a through b to the edge.
_FILE, _RISING, _FALLING = (_reach([(a, b), (-a, -b)], 7) for a, b in ((0, 1), (1, 1), (-1, 1)))
_RANK = np.array([[_along_rank(file, inner << 1) for inner in range(64)] for file in range(8)], np.uint8)


@inlined
def bit(square: int) -> int:
    return 1 << (square & 63)


@inlined
def has(squares: int, square: int) -> int:
    return squares >> (square & 63) & 1


@inlined
def pop(squares: int) -> tuple[int, int]:
    """The first square, and the others."""
    return first(squares) & 63, squares & (squares - 1)


@inlined
def distance(a: int, b: int) -> int:
    return max(abs((a & 7) - (b & 7)), abs((a >> 3) - (b >> 3)))


@inlined
def beside(squares: int) -> int:
    return (squares & ~FILE_H) << 1 | _left(squares & ~FILE_A)


@inlined
def _slide(square: int, occupied: int, line: int) -> int:
    """Subtraction borrows up to the first blocker; on the flipped board it does so downwards."""
    blockers = occupied & line
    return ((blockers - bit(square)) ^ flipped(flipped(blockers) - bit(square ^ 56))) & line


@inlined
def bishop_reach(square: int, occupied: int) -> int:
    return _slide(square, occupied, _RISING[square & 63]) | _slide(square, occupied, _FALLING[square & 63])


@inlined
def rook_reach(square: int, occupied: int) -> int:
    rank = square & 56
    along = int64(_RANK[square & 7, occupied >> (rank + 1) & 63]) << rank
    return along | _slide(square, occupied, _FILE[square & 63])


@inlined
def reach(piece: int, square: int, occupied: int) -> int:
    """The squares that a piece attacks. A pawn is one that moves up the board."""
    if piece == PAWN:
        return up(beside(bit(square)))
    if piece == KNIGHT:
        return KNIGHT_REACH[square & 63]
    if piece == KING:
        return KING_REACH[square & 63]
    diagonal = bishop_reach(square, occupied) if piece != ROOK else 0
    return diagonal | (rook_reach(square, occupied) if piece != BISHOP else 0)
