"""What is worked out once for a position, and used by the features of all its moves."""

import numpy as np
from numba import boolean

from sparring.chess.rules.attack_map import map_attacks
from sparring.chess.rules.bits import EMPTY, PAWN, bit, has, pop, reach, up
from sparring.chess.rules.board import (
    Board,
    balance,
    checkers,
    piece_on,
    squares_of,
    turned,
    victim_of,
    without_en_passant,
)
from sparring.chess.rules.positions import REMEMBERED, Positions, board_before, move_before
from sparring.chess.rules.tactics import search
from sparring.core.jit import inlined, internal

TURNS_RECALLED = 3
CONTEXT = np.dtype(
    [
        ("offered", np.int64, (TURNS_RECALLED, 64)),  # Where each of our pieces could go on all the last 1, 2, 3 turns.
        ("age", np.int8, 64),  # Turns since a piece arrived, from 0; or AGES - 1 if it has not been seen to.
        ("came_from", np.int8, 64),
        ("vacated", np.int8, 64),  # Plies since a piece left, from 1; or 0.
        ("recent", np.int64, 5),  # Moves, by plies ago.
        ("recent_victims", np.int64, 5),
        ("gains", np.int64, 2),  # What we can win by captures alone, and with a check or fork.
        ("best", np.int64, 2),  # The first moves of those.
        ("threats", np.int64, 2),  # The same for the opponent, if we were to pass.
        ("feared", np.int64, 2),
    ],
    align=True,
)
AGES = REMEMBERED // 2 + 1


@inlined
def flip_move(move: int) -> int:
    return move ^ (56 | 56 << 6) if move else 0


@inlined
def _destinations(board: Board, piece: int, square: int) -> int:
    occupied = board.us | board.them
    hit = reach(piece, square, occupied)
    if piece != PAWN:
        return hit & ~board.us
    step = up(bit(square)) & ~occupied
    return hit & board.them | step | up(step) & ~occupied


@inlined
def _recall(positions: Positions, index: int, board: Board, out: np.void) -> None:
    for square in range(64):
        out["age"][square], out["came_from"][square], out["vacated"][square] = AGES - 1, -1, 0
    for plies in range(REMEMBERED, 0, -1):
        move = move_before(positions, index, plies)
        origin, to = squares_of(move)
        if move:
            out["age"][to], out["came_from"][to], out["vacated"][origin] = (plies - 1) // 2, origin, plies
        if plies < len(out["recent"]):
            out["recent"][plies] = move
            out["recent_victims"][plies] = victim_of(board_before(positions, index, plies), move) if move else EMPTY
    for turn in range(TURNS_RECALLED):
        earlier, left = board_before(positions, index, 2 * turn + 2), board.us
        is_known = positions.known[index] >= 2 * turn + 2
        unchanged = ~(board.them ^ earlier.them)
        while left:
            square, left = pop(left)
            piece, offered = piece_on(board, square), 0
            if is_known and has(earlier.us, square) and piece_on(earlier, square) == piece:
                offered = _destinations(earlier, piece, square) & unchanged
            out["offered"][turn, square] = offered & (out["offered"][turn - 1, square] if turn else -1)


@internal
def study(positions: Positions, index: int, attack_maps: np.ndarray, out: np.void, stack: np.ndarray) -> None:
    """`attack_maps` are of the board now, one ply ago and two plies ago."""
    board = board_before(positions, index, 0)
    for plies in range(len(attack_maps)):
        map_attacks(board_before(positions, index, plies), attack_maps[plies])
    _recall(positions, index, board, out)
    for threats in range(2):
        value, out["best"][threats] = search(board, threats, boolean(False), stack)
        out["gains"][threats] = value - balance(board)
        out["threats"][threats] = out["feared"][threats] = 0
        if not checkers(board):
            value, move = search(turned(without_en_passant(board)), threats, boolean(False), stack)
            out["threats"][threats], out["feared"][threats] = value + balance(board), flip_move(move)
