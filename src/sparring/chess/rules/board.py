"""A position, always seen by the player to move: for Black the ranks are flipped.

So the rules and the model are written for one colour, and cannot treat the two differently. A move is origin +
64 x destination + 4096 x the piece promoted to, on the mover's board. Castling is the king's move of two squares.
"""

from typing import NamedTuple

import numpy as np

from sparring.chess.rules.bits import (
    BETWEEN,
    BISHOP,
    EMPTY,
    KING,
    KING_REACH,
    KNIGHT,
    KNIGHT_REACH,
    PAWN,
    QUEEN,
    RANK_1,
    RANK_3,
    RANK_6,
    ROOK,
    as_set,
    beside,
    bishop_reach,
    bit,
    count,
    down,
    first,
    flipped,
    has,
    rook_reach,
    up,
)
from sparring.core.jit import inlined


class Board(NamedTuple):
    us: int
    them: int
    pawns: int
    knights: int
    diagonal: int  # Bishops and queens.
    straight: int  # Rooks and queens.
    kings: int
    rights: int  # The rooks that may castle, and the square where a pawn may be taken en passant.


def _both_sides(*files: int) -> int:
    return as_set([*files, *(56 + file for file in files)])


FIELDS = len(Board._fields)
START = np.array(
    [
        *(as_set(range(16)), as_set(range(48, 64)), as_set([*range(8, 16), *range(48, 56)])),
        *(_both_sides(1, 6), _both_sides(2, 3, 5), _both_sides(0, 3, 7), _both_sides(4), _both_sides(0, 7)),
    ]
)


@inlined
def load(row: np.ndarray) -> Board:
    return Board(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7])


@inlined
def store(board: Board, row: np.ndarray) -> None:
    row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7] = board


@inlined
def squares_of(move: int) -> tuple[int, int]:
    return move & 63, move >> 6 & 63


@inlined
def promotion_of(move: int) -> int:
    """0 for none."""
    return move >> 12 & 7


@inlined
def turned(board: Board) -> Board:
    """The same position from the other side."""
    us, them, pawns, knights, diagonal, straight, kings, rights = board
    return Board(
        flipped(them),
        flipped(us),
        flipped(pawns),
        flipped(knights),
        flipped(diagonal),
        flipped(straight),
        flipped(kings),
        flipped(rights),
    )


@inlined
def without_en_passant(board: Board) -> Board:
    us, them, pawns, knights, diagonal, straight, kings, rights = board
    return Board(us, them, pawns, knights, diagonal, straight, kings, rights & ~(RANK_3 | RANK_6))


@inlined
def piece_on(board: Board, square: int) -> int:
    kind = has(board.knights, square) + BISHOP * has(board.diagonal, square) + ROOK * has(board.straight, square)
    kind += KING * has(board.kings, square) - has(board.diagonal & board.straight, square)
    return kind if has(board.us | board.them, square) else EMPTY


@inlined
def pieces(board: Board, piece: int) -> int:
    """Of both sides."""
    queens = board.diagonal & board.straight
    return (board.pawns, board.knights, board.diagonal ^ queens, board.straight ^ queens, queens, board.kings)[piece]


@inlined
def victim_of(board: Board, move: int) -> int:
    origin, to = squares_of(move)
    return PAWN if has(board.rights & RANK_6, to) & has(board.pawns, origin) else piece_on(board, to)


@inlined
def material(board: Board, side: int) -> int:
    light = count(side & board.pawns) + 3 * count(side & (board.knights | board.diagonal))
    return light + 5 * count(side & board.straight) + count(side & board.diagonal & board.straight)


@inlined
def balance(board: Board) -> int:
    return material(board, board.us) - material(board, board.them)


@inlined
def attackers(board: Board, square: int, occupied: int) -> int:
    """Of both sides, among the `occupied` squares."""
    sideways = beside(bit(square))
    found = board.pawns & (down(sideways) & board.us | up(sideways) & board.them)
    found |= KNIGHT_REACH[square & 63] & board.knights | KING_REACH[square & 63] & board.kings
    found |= bishop_reach(square, occupied) & board.diagonal | rook_reach(square, occupied) & board.straight
    return found & occupied


@inlined
def checkers(board: Board) -> int:
    return attackers(board, first(board.kings & board.us), board.us | board.them) & board.them


@inlined
def screens(board: Board, square: int, side: int) -> int:
    """The pieces that stand alone between a square and one of `side`'s bishops, rooks or queens."""
    snipers = side & (bishop_reach(square, 0) & board.diagonal | rook_reach(square, 0) & board.straight)
    found = 0
    while snipers:
        between = BETWEEN[square & 63, first(snipers) & 63] & (board.us | board.them)
        found |= between if count(between) == 1 else 0
        snipers &= snipers - 1
    return found


@inlined
def moved(board: Board, move: int) -> Board:
    """After a legal move, still seen by the player who made it."""
    us, them, pawns, knights, diagonal, straight, kings, rights = board
    origin, to = squares_of(move)
    piece, target = piece_on(board, origin), bit(to)
    cleared, new_right = bit(origin) | target, 0
    if piece == PAWN:
        cleared |= down(target & rights & RANK_6)
        if to - origin == 16 and beside(target) & pawns & them:
            new_right = down(target)
        piece = promotion_of(move)
    elif piece == KING:
        rights &= ~RANK_1
        if abs(to - origin) == 2:
            rook = bit(7) | bit(5) if to == 6 else bit(0) | bit(3)
            us, straight = us ^ rook, straight ^ rook
    return Board(
        us & ~cleared | target,
        them & ~cleared,
        pawns & ~cleared | target * (piece == PAWN),
        knights & ~cleared | target * (piece == KNIGHT),
        diagonal & ~cleared | target * ((piece == BISHOP) | (piece == QUEEN)),
        straight & ~cleared | target * ((piece == ROOK) | (piece == QUEEN)),
        kings & ~cleared | target * (piece == KING),
        rights & ~(cleared | RANK_6) | new_right,
    )


@inlined
def play(board: Board, move: int) -> Board:
    return turned(moved(board, move))
