"""What a player takes in from a board: what each piece attacks, its danger and its freedom."""

import numpy as np

from sparring.chess.rules.bits import (
    BISHOP,
    KING,
    KING_REACH,
    KNIGHT,
    PAWN,
    QUEEN,
    RANK_3,
    RANK_6,
    ROOK,
    as_set,
    beside,
    bit,
    count,
    down,
    first,
    has,
    pop,
    reach,
    up,
)
from sparring.chess.rules.board import Board, attackers, piece_on, pieces, screens
from sparring.chess.rules.tactics import MATE, cheapest, exchange
from sparring.core.jit import inlined, internal

US, THEM = 0, 1
NOBODY = 12  # A piece's code is its kind, plus 6 if it is the opponent's.
GUARDED, LOOSE, HELD, TRADABLE, LOSING, HANGING, DANGERS = range(7)
ATTACK_MAP = np.dtype(
    [
        ("reach", np.int64, 64),  # This and the freedom are set only for occupied squares.
        ("code", np.int8, 64),
        ("danger", np.int8, 64),
        ("freedom", np.int8, 64),  # Safe squares to go to.
        ("attacks", np.int64, (2, 6)),  # By side and kind.
        ("safe", np.int64, (2, 6)),  # Where a piece of that side and kind could move to, and not be lost.
        ("once", np.int64, 2),  # Attacked by that side.
        ("twice", np.int64, 2),
        ("kicks", np.int64, 2),  # Attacked after a safe push of a pawn.
        ("checks", np.int64, 2),  # How many safe checks that side has.
        ("siege", np.int64, 2),  # How many attacks that side has around the other's king.
        ("total_freedom", np.int64, 2),
        ("pinned", np.int64),
        ("masks_queen", np.int64),
    ],
    align=True,
)
# By side and square: the squares straight ahead.
AHEAD = np.array([[as_set(range(at + step, end, step)) for at in range(64)] for step, end in ((8, 64), (-8, -1))])
GAINS, EVEN = 13, 6
_GAIN = np.digitize(np.arange(-2 * MATE, 2 * MATE), [-MATE // 2, -6, -3, -2, -1, 0, 1, 2, 3, 4, 7, MATE // 2])


@inlined
def gain_class(pawns: int) -> int:
    """From 0 for being mated, through EVEN, to mating."""
    return _GAIN[pawns + 2 * MATE]


@inlined
def pin_on(seen: np.void, square: int) -> int:
    return 2 if has(seen["pinned"], square) else has(seen["masks_queen"], square)


@inlined
def pawn_standing(board: Board, side: int, square: int) -> int:
    """Bits for whether a pawn of that side on this square is passed, isolated, doubled and blocked."""
    own, other = (board.them, board.us) if side else (board.us, board.them)
    ahead, file = AHEAD[side, square], AHEAD[US, square] | AHEAD[THEM, square]
    passed = (ahead | beside(ahead)) & other & board.pawns == 0
    isolated = beside(file | bit(square)) & own & board.pawns == 0
    blocked = (down(bit(square)) if side else up(bit(square))) & (own | other) != 0
    return passed + 2 * isolated + 4 * (file & own & board.pawns != 0) + 8 * blocked


@inlined
def _map_attacks(board: Board, side: int, seen: np.void) -> None:
    left, other = (board.them, board.us) if side else (board.us, board.them)
    once = twice = siege = 0
    around_king = KING_REACH[first(other & board.kings) & 63]
    for piece in range(6):
        seen["attacks"][side, piece] = 0
    while left:
        square, left = pop(left)
        piece = piece_on(board, square)
        hit = down(beside(bit(square))) if side and piece == PAWN else reach(piece, square, board.us | board.them)
        seen["reach"][square], seen["code"][square] = hit, piece + 6 * side
        seen["attacks"][side, piece] |= hit
        once, twice, siege = once | hit, twice | once & hit, siege + count(hit & around_king)
    seen["once"][side], seen["twice"][side], seen["siege"][side] = once, twice, siege


@inlined
def _judge(board: Board, side: int, seen: np.void) -> None:
    own, other = (board.them, board.us) if side else (board.us, board.them)
    occupied, theirs, attacked = own | other, seen["attacks"][1 - side], seen["once"][1 - side]
    safe, free = seen["safe"][side], ~attacked | seen["twice"][side] & ~seen["twice"][1 - side]
    safe[PAWN], safe[KING] = ~attacked | seen["once"][side], ~attacked
    safe[KNIGHT] = safe[BISHOP] = free & ~theirs[PAWN]
    safe[ROOK] = safe[KNIGHT] & ~(theirs[KNIGHT] | theirs[BISHOP])
    safe[QUEEN] = safe[ROOK] & ~theirs[ROOK]
    steps = (down(own & board.pawns) if side else up(own & board.pawns)) & ~occupied
    steps = beside((steps | (down(steps & RANK_6) if side else up(steps & RANK_3)) & ~occupied) & safe[PAWN])
    seen["kicks"][side] = down(steps) if side else up(steps)
    seen["checks"][side] = seen["total_freedom"][side] = 0
    for piece in range(KNIGHT, KING):
        checking = reach(piece, first(other & board.kings), occupied) & seen["attacks"][side, piece]
        seen["checks"][side] += count(checking & safe[piece] & ~own)
    left = own
    while left:
        square, left = pop(left)
        piece = seen["code"][square] - 6 * side
        freedom = count(seen["reach"][square] & (other if piece == PAWN else safe[piece] & ~own))
        danger = GUARDED if has(seen["once"][side], square) else LOOSE
        if has(attacked, square):
            takers, loss = attackers(board, square, occupied) & other, 9
            if piece != KING:
                loss = exchange(board, cheapest(board, takers & ~seen["pinned"] or takers) | square << 6)
            danger = HELD + (loss >= 0) + (loss >= 1) + (loss >= 3)
        seen["danger"][square], seen["freedom"][square] = danger, freedom
        seen["total_freedom"][side] += freedom


@internal
def map_attacks(board: Board, seen: np.void) -> None:
    for square in range(64):
        seen["code"][square], seen["danger"][square] = NOBODY, GUARDED
    seen["pinned"] = seen["masks_queen"] = 0
    for side in range(2):
        own, other = (board.them, board.us) if side else (board.us, board.them)
        _map_attacks(board, side, seen)
        seen["pinned"] |= screens(board, first(own & board.kings), other) & own
        queens = board.diagonal & board.straight
        if own & queens:
            seen["masks_queen"] |= screens(board, first(own & pieces(board, QUEEN)), other & ~queens) & own
    for side in range(2):
        _judge(board, side, seen)
