"""What can be won by force: exchanges on one square, and a small search that counts only material, in pawns."""

import numpy as np

from sparring.games.chess.bits import (
    EMPTY,
    KING,
    PAWN,
    QUEEN,
    RANK_6,
    RANK_8,
    ROOK,
    VALUE,
    beside,
    bit,
    count,
    down,
    first,
    has,
    reach,
)
from sparring.games.chess.board import (
    FIELDS,
    Board,
    attackers,
    balance,
    checkers,
    load,
    piece_on,
    pieces,
    play,
    promotion_of,
    screens,
    squares_of,
    store,
    victim_of,
)
from sparring.games.chess.moves import EVERYWHERE, MOST_MOVES, legal_moves
from sparring.jit import inlined, internal

MATE = 200
_DEEPEST, _MOST_NODES = 10, 120
_FORCING = 1 << 15  # A listed move is its priority x 65,536, this flag, and the move.
# A row of the stack is a node's moves, its board, and these.
_LEFT, _ALPHA, _BETA, _BEST, _THREATS, _ANSWERING = range(MOST_MOVES + FIELDS, MOST_MOVES + FIELDS + 6)


def new_stack() -> np.ndarray:
    return np.empty((_DEEPEST + 1, _ANSWERING + 1), np.int64)


@inlined
def cheapest(board: Board, among: int) -> int:
    """The square of the least valuable of some pieces."""
    for piece in range(KING):
        if among & pieces(board, piece):
            return first(among & pieces(board, piece))
    return first(among)


@inlined
def dearest(board: Board, among: int) -> int:
    """The most valuable kind among some pieces, or EMPTY."""
    for piece in range(KING, -1, -1):
        if among & pieces(board, piece):
            return piece
    return EMPTY


@internal
def exchange(board: Board, move: int) -> int:
    """What a move by either side wins, if both then capture on its square for as long as that pays."""
    origin, to = squares_of(move)
    side = board.us if has(board.us, origin) else board.them
    occupied = (board.us | board.them) ^ bit(origin)
    gain, exposed = VALUE[victim_of(board, move)], VALUE[piece_on(board, origin)]
    if promotion_of(move):
        exposed = VALUE[promotion_of(move)]
        gain += exposed - 1
    least, most, sign = -MATE, MATE, -1
    while True:
        if sign < 0:
            most = min(most, gain)
        else:
            least = max(least, gain)
        takers = attackers(board, to, occupied) & (~side if sign < 0 else side)
        if not takers or least >= most:
            return max(least, most) if sign < 0 else min(least, most)
        taker = cheapest(board, takers)
        occupied ^= bit(taker)
        gain, exposed, sign = gain + sign * exposed, VALUE[piece_on(board, taker)], -sign


@inlined
def worth_attacking(board: Board, piece: int, guarded: int) -> int:
    """The opponent's pieces that are unguarded or worth more than this one."""
    dearer = ~board.pawns if piece == PAWN else board.kings
    if piece < QUEEN:
        dearer |= board.straight if piece < ROOK else board.straight & board.diagonal
    return board.them & (dearer | ~guarded)


@inlined
def _guarded(board: Board) -> int:
    found, others = down(beside(board.them & board.pawns)), board.them & ~board.pawns
    while others:
        found |= reach(piece_on(board, first(others)), first(others), board.us | board.them)
        others &= others - 1
    return found


@internal
def _list_moves(board: Board, answering: bool, threats: int, needed: int, row: np.ndarray) -> int:
    """Every move if `answering`. Otherwise sound captures worth over `needed`, and with `threats`, checks and forks."""
    occupied, widely = board.us | board.them, answering or threats > 0
    promoting = RANK_8 if board.us & board.pawns & down(RANK_8) else 0
    found = legal_moves(board, EVERYWHERE if widely else board.them | promoting | board.rights & RANK_6, row)
    guarded = _guarded(board) if widely else 0
    unmasking = screens(board, first(board.them & board.kings), board.us) if threats > 0 else 0
    kept = 0
    for move in row[:found]:
        origin, to = squares_of(move)
        piece, prize = piece_on(board, origin), VALUE[victim_of(board, move)] + 8 * (promotion_of(move) == QUEEN)
        priority = 64 + 16 * prize - piece if prize else 16 - 8 * has(guarded, to) + has(guarded, origin) * (1 + piece)
        if not answering:
            forcing = False
            if threats > 0:
                hit = reach(promotion_of(move) or piece, to, occupied ^ bit(origin))
                hit &= worth_attacking(board, piece, guarded)
                forcing = hit & board.kings != 0 or (has(unmasking, origin) != 0 and piece != PAWN)
                if not forcing and count(hit) > 1 and hit & ~board.pawns:
                    forcing = exchange(board, move) >= 0
            if not forcing and (prize <= needed or (prize < VALUE[piece] and exchange(board, move) < 0)):
                continue
            move |= _FORCING * forcing
        row[kept] = priority << 16 | move
        kept += 1
    return kept


@inlined
def _take_best(row: np.ndarray) -> int:
    last, best = row[_LEFT] - 1, 0
    for index in range(1, last + 1):
        best = index if row[index] > row[best] else best
    move = row[best]
    row[best], row[_LEFT] = row[last], last
    return move & 0xFFFF


@internal
def search(board: Board, threats: int, answering: bool, stack: np.ndarray) -> tuple[int, int]:
    """The mover's material balance after best forcing play, or ±MATE; and the first move, or 0 for none.

    A player may capture or stand still, but one who is `answering` or in check must move and may play anything. The
    attacker may also make this many `threats` (checks and forks), each of which must be answered.
    """
    depth, nodes, alpha, beta, trying, chosen = 0, 0, -MATE, MATE, 0, 0
    while True:
        row, nodes = stack[depth], nodes + 1
        best, left = balance(board), 0
        if depth < _DEEPEST and nodes < _MOST_NODES:
            in_check = checkers(board) != 0
            answering = answering or in_check
            if answering or best < beta:
                left = _list_moves(board, answering, threats, max(alpha - best, 0), row)
            if answering:
                best = -MATE if left or in_check else 0
        store(board, row[MOST_MOVES:])
        row[_LEFT], row[_ALPHA], row[_BETA], row[_BEST] = left, alpha, beta, best
        row[_THREATS], row[_ANSWERING] = threats, answering
        while row[_LEFT] == 0 or row[_BEST] >= row[_BETA]:
            if depth == 0:
                return row[_BEST], chosen
            value, depth = -row[_BEST], depth - 1
            row = stack[depth]
            if value > row[_BEST]:
                row[_BEST], chosen = value, trying if depth == 0 else chosen
        move = _take_best(row)
        trying = move & ~_FORCING if depth == 0 else trying
        board, answering = play(load(row[MOST_MOVES:]), move), move & _FORCING != 0
        threats = row[_THREATS] if row[_ANSWERING] else (row[_THREATS] - 1) * answering
        alpha, beta, depth = -row[_BETA], -max(row[_ALPHA], row[_BEST]), depth + 1
