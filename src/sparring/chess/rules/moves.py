"""Legal moves."""

import numpy as np

from sparring.chess.rules.bits import (
    BETWEEN,
    KING_REACH,
    KNIGHT,
    PAWN,
    QUEEN,
    RANK_3,
    RANK_6,
    RAY,
    beside,
    bit,
    down,
    first,
    has,
    reach,
    up,
)
from sparring.chess.rules.board import Board, attackers, checkers, piece_on, screens
from sparring.core.jit import inlined, internal

MOST_MOVES = 256  # No legal position has over 218.
EVERYWHERE = -1


@inlined
def _is_safe(board: Board, square: int) -> bool:
    return not attackers(board, square, (board.us | board.them) ^ (board.us & board.kings)) & board.them


@inlined
def _castlings(board: Board) -> int:
    occupied, found = board.us | board.them, 0
    for rook, passed, to in ((7, 5, 6), (0, 3, 2)):
        if has(board.rights, rook) and not BETWEEN[4, rook] & occupied:
            found |= bit(to) if _is_safe(board, passed) and _is_safe(board, to) else 0
    return found


@internal
def legal_moves(board: Board, wanted: int, out: np.ndarray) -> int:
    """Write the moves that end on a `wanted` square, and return their number."""
    occupied, king, checking = board.us | board.them, first(board.us & board.kings), checkers(board)
    allowed = wanted & ~board.us
    found, targets = 0, KING_REACH[king & 63] & allowed
    if checking:
        allowed &= 0 if checking & (checking - 1) else checking | BETWEEN[king & 63, first(checking) & 63]
    elif wanted & (bit(2) | bit(6)) & ~occupied:
        targets |= _castlings(board) & wanted
    while targets:
        if _is_safe(board, first(targets)):
            out[found] = king | first(targets) << 6
            found += 1
        targets &= targets - 1
    pinned, pushes = screens(board, king, board.them), down(allowed & ~occupied)
    movers = board.us & ~board.kings & (~board.pawns | down(beside(allowed & board.them)) | pushes | down(pushes))
    while movers:
        origin = first(movers)
        movers &= movers - 1
        piece = piece_on(board, origin)
        targets = reach(piece, origin, occupied)
        if piece == PAWN:
            step = up(bit(origin)) & ~occupied
            targets = targets & board.them | step | up(step & RANK_3) & ~occupied
        targets &= allowed & (RAY[king & 63, origin & 63] if has(pinned, origin) else EVERYWHERE)
        while targets:
            move = origin | first(targets) << 6
            if piece == PAWN and origin >= 48:
                for promotion in range(KNIGHT, QUEEN):
                    out[found] = move | promotion << 12
                    found += 1
                move |= QUEEN << 12
            out[found] = move
            found += 1
            targets &= targets - 1
    passed = board.rights & RANK_6 & wanted
    movers = down(beside(passed)) & board.us & board.pawns
    while movers:
        # Two pawns leave the rank at once, which the pins above do not foresee.
        if not attackers(board, king, occupied ^ bit(first(movers)) ^ down(passed) | passed) & board.them:
            out[found] = first(movers) | first(passed) << 6
            found += 1
        movers &= movers - 1
    return found
