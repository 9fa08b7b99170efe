"""A full-width search, in centipawns of material. Unlike `tactics.search` it leaves no move out, so it can prove."""

import numpy as np
from numba import boolean, int64

from sparring.chess.rules.bits import RANK_8, VALUE, as_set, count, first, flipped, pop
from sparring.chess.rules.board import (
    Board,
    balance,
    checkers,
    load,
    piece_on,
    play,
    promotion_of,
    store,
    victim_of,
)
from sparring.chess.rules.moves import EVERYWHERE, MOST_MOVES, legal_moves
from sparring.chess.rules.tactics import ALPHA, BEST, BETA, LEFT, exchange, take_best
from sparring.core.jit import inlined, internal, kernel

MATE = 30_000  # Less the plies that it takes.
_DEEPEST = 16
_DARK = as_set(square for square in range(64) if (square + square // 8) % 2 == 0)


def move_values(board: np.ndarray, moves: np.ndarray, plies: int, *, mopping_up: bool = False) -> np.ndarray:
    """The mover's balance after each move, best play for `plies` in all, and then any sound captures.

    When `mopping_up`, the stronger side also gains by cornering the other's king and by advancing its pawns.
    """
    values, stack = np.empty(len(moves), np.int64), np.empty((_DEEPEST + 1, BEST + 1), np.int64)
    _rate(board, moves.astype(np.int64), plies, mopping_up, stack, values)
    return values


@inlined
def cannot_mate(board: Board) -> bool:
    """One minor piece between them, or only bishops of one colour."""
    has_both_colours = board.diagonal & _DARK != 0 and board.diagonal & ~_DARK != 0
    is_too_few = count(board.us | board.them) <= 3 or not (board.knights != 0 or has_both_colours)
    return not (board.pawns | board.straight) and is_too_few


@inlined
def _progress(board: Board, lead: int) -> int:
    winner = board.us if lead > 0 else board.them
    hunter, hunted = first(board.kings & winner), first(board.kings & ~winner)
    off_centre = abs(2 * (hunted & 7) - 7) + abs(2 * (hunted >> 3) - 7)
    gap = abs((hunter & 7) - (hunted & 7)) + abs((hunter >> 3) - (hunted >> 3))
    found, pawns = 5 * off_centre - 4 * gap, board.pawns & winner if lead > 0 else flipped(board.pawns & winner)
    while pawns:
        square, pawns = pop(pawns)
        found += 2 * (square >> 3) * (square >> 3)
    return found if lead > 0 else -found


@internal
def _list(board: Board, is_full: bool, row: np.ndarray) -> int:
    kept = 0
    for move in row[: legal_moves(board, EVERYWHERE if is_full else board.them | RANK_8, row)]:
        prize = VALUE[victim_of(board, move)] + (VALUE[promotion_of(move)] if promotion_of(move) else 0)
        if is_full or (prize > 0 and exchange(board, move) >= 0):
            row[kept] = (16 * prize + 8 - piece_on(board, move & 63)) << 16 | move
            kept += 1
    return kept


@internal
def _value(board: Board, plies: int, mopping_up: bool, stack: np.ndarray) -> int:
    depth, alpha, beta = 0, -MATE, MATE
    while True:
        row, in_check, best, left = stack[depth], checkers(board) != 0, -MATE, 0
        if cannot_mate(board):
            best = 0
        elif depth < plies or (in_check and depth < _DEEPEST):
            left = _list(board, boolean(True), row)
            best = -MATE if left else depth + 1 - MATE if in_check else 0
        else:
            lead = balance(board)
            best = 100 * lead + (_progress(board, lead) if mopping_up and lead else 0)
            if best < beta and depth < _DEEPEST:
                left = _list(board, boolean(False), row)
        store(board, row[MOST_MOVES:])
        row[LEFT], row[ALPHA], row[BETA], row[BEST] = left, alpha, beta, best
        while row[LEFT] == 0 or row[BEST] >= row[BETA]:
            if depth == 0:
                return row[BEST]
            value, depth = -row[BEST], depth - 1
            row = stack[depth]
            row[BEST] = max(row[BEST], value)
        board = play(load(row[MOST_MOVES:]), take_best(row))
        alpha, beta, depth = -row[BETA], -max(row[ALPHA], row[BEST]), depth + 1


@kernel
def _rate(
    board: np.ndarray, moves: np.ndarray, plies: int, mopping_up: bool, stack: np.ndarray, values: np.ndarray
) -> None:
    for index in range(len(moves)):
        values[index] = -_value(play(load(board), int64(moves[index])), plies - 1, mopping_up, stack)
