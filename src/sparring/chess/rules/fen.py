"""Read a position from FEN, and refuse one that cannot arise in a game."""

import numpy as np

from sparring.chess.rules.bits import (
    BISHOP,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    RANK_1,
    RANK_6,
    RANK_8,
    ROOK,
    beside,
    bit,
    count,
    down,
    up,
)
from sparring.chess.rules.board import FIELDS, Board, checkers, pieces, store, turned
from sparring.chess.rules.text import SPACE, ZERO, is_digit, peek, skip_spaces, word
from sparring.core.errors import SparringError
from sparring.core.jit import inlined, kernel

FAULTS = (
    "",
    "it needs eight ranks of eight squares, with the letters PNBRQK",
    "the pieces must be followed by w or b, castling rights, an en passant square and two counts",
    "each side needs exactly one king",
    "a pawn is on the first or last rank",
    "one side has more pieces than promotions could give it",
    "the side that has just moved is in check",
    "the king is in check from more than two pieces",
    "no pawn has just passed the en passant square",
    "a castling right has no king and rook on their first squares",
)
_RANKS, _FIELDS, _KINGS, _PAWNS, _PIECES, _WRONG_CHECK, _CHECKS, _EN_PASSANT, STALE_CASTLING = range(1, len(FAULTS))
_PIECE = np.array([b"pnbrqk".find(bytes([byte]).lower()) for byte in range(256)])
_CASTLING_ROOK = np.array([dict(zip(b"KQkq", (7, 0, 63, 56), strict=True)).get(byte, -1) for byte in range(256)])


@inlined
def _fault_in(board: Board) -> int:
    for side in (board.us, board.them):
        if count(side & board.kings) != 1:
            return _KINGS
        pawns_used = count(side & board.pawns)
        for piece in range(KNIGHT, KING):
            pawns_used += max(0, count(side & pieces(board, piece)) - (1 if piece == QUEEN else 2))
        if pawns_used > 8:
            return _PIECES
    if board.pawns & (RANK_1 | RANK_8):
        return _PAWNS
    if checkers(turned(board)):
        return _WRONG_CHECK
    return _CHECKS if count(checkers(board)) > 2 else 0


@kernel
def read_fen(text: np.ndarray, at: int, end: int, out: np.ndarray) -> tuple[int, bool]:
    """Returns a fault, and whether Black is to move. With STALE_CASTLING the board is usable, less those rights."""
    white = black = pawns = knights = diagonal = straight = kings = rights = passed = 0
    file, rank, at = 0, 7, skip_spaces(text, at, end)
    while peek(text, at, end) > SPACE:
        byte, at = text[at], at + 1
        piece, here = _PIECE[byte], bit(8 * rank + file)
        if byte == ord("/") and file == 8 and rank > 0:
            file, rank = 0, rank - 1
        elif is_digit(byte) and byte != ZERO:
            file += byte - ZERO
        elif piece >= 0 and file < 8:
            white, black, file = white | here * (byte < ord("a")), black | here * (byte >= ord("a")), file + 1
            pawns, knights = pawns | here * (piece == PAWN), knights | here * (piece == KNIGHT)
            diagonal |= here * ((piece == BISHOP) | (piece == QUEEN))
            straight |= here * ((piece == ROOK) | (piece == QUEEN))
            kings |= here * (piece == KING)
        else:
            return _RANKS, False
    if file != 8 or rank != 0:
        return _RANKS, False
    at = skip_spaces(text, at, end)
    mover = peek(text, at, end) | 32
    if (mover != ord("w") and mover != ord("b")) or peek(text, at + 1, end) > SPACE:
        return _FIELDS, False
    at = skip_spaces(text, at + 1, end)
    while peek(text, at, end) > SPACE:
        if _CASTLING_ROOK[text[at]] < 0 and text[at] != ord("-"):
            return _FIELDS, False
        rights, at = rights | (bit(_CASTLING_ROOK[text[at]]) if text[at] != ord("-") else 0), at + 1
    at = skip_spaces(text, at, end)
    file, rank = peek(text, at, end) - ord("a"), peek(text, at + 1, end) - ord("1")
    if 0 <= file < 8 and 0 <= rank < 8:
        passed, at = bit(8 * rank + file), at + 2
    for byte in text[at:end]:
        if byte > SPACE and not is_digit(byte) and byte != ord("-"):
            return _FIELDS, False
    homes = (white & RANK_1 if white & kings & bit(4) else 0) | (black & RANK_8 if black & kings & bit(60) else 0)
    kept, is_black = rights & homes & straight & ~diagonal, mover == ord("b")
    board = Board(white, black, pawns, knights, diagonal, straight, kings, passed)
    board = turned(board) if is_black else board
    passed, fault = board.rights, _fault_in(board)
    is_clear = not (passed | up(passed)) & (board.us | board.them)
    if passed and not fault and not (is_clear and down(passed & RANK_6) & board.them & board.pawns):
        fault = _EN_PASSANT
    board_with_castling = Board(white, black, pawns, knights, diagonal, straight, kings, kept)
    store(turned(board_with_castling) if is_black else board_with_castling, out)
    out[FIELDS - 1] |= passed if beside(down(passed)) & board.us & board.pawns else 0
    return fault or STALE_CASTLING * (kept != rights), is_black


def parse_fen(fen: str) -> tuple[np.ndarray, bool]:
    """The board, and whether Black is to move."""
    text, board = word(" ".join(fen.split()).encode("ascii", "replace").decode()), np.zeros(FIELDS, np.int64)
    fault, is_black = read_fen(text, 0, len(text), board)
    if fault:
        raise SparringError(f"{fen[:120]!r} is not a legal FEN: {FAULTS[fault]}.")
    return board, is_black
