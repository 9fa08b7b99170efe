"""What can be won by force: exchanges on one square, and a small search that counts only material, in pawns."""

import numpy as np
from numba import boolean

from sparring.chess.rules.bits import (
    BISHOP,
    EMPTY,
    KING,
    KING_REACH,
    KNIGHT,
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
    pop,
    reach,
)
from sparring.chess.rules.board import (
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
from sparring.chess.rules.moves import EVERYWHERE, MOST_MOVES, legal_moves
from sparring.core.jit import inlined, internal

MATE = 200
_DEEPEST, _MOST_NODES = 10, 120
_FORCING = 1 << 15  # A listed move is its priority x 65,536, this flag, and the move.
# A row of the stack is a node's moves, its board, and these.
LEFT, ALPHA, BETA, BEST, _THREATS, _HAS_MORE, _ANSWERING = range(MOST_MOVES + FIELDS, MOST_MOVES + FIELDS + 7)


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
    found = down(beside(board.them & board.pawns)) | KING_REACH[first(board.them & board.kings) & 63]
    for piece in (KNIGHT, BISHOP, ROOK):
        left = board.them & (
            board.knights if piece == KNIGHT else board.diagonal if piece == BISHOP else board.straight
        )
        while left:
            square, left = pop(left)
            found |= reach(piece, square, board.us | board.them)
    return found


@inlined
def _worth_over(board: Board, needed: int) -> int:
    """The squares on which a capture wins more than this."""
    found = board.diagonal & board.straight if needed < VALUE[QUEEN] else 0
    found |= board.straight if needed < VALUE[ROOK] else 0
    found |= board.knights | board.diagonal if needed < VALUE[KNIGHT] else 0
    return board.them | board.rights & RANK_6 if needed < VALUE[PAWN] else board.them & found


@inlined
def _threatening_squares(board: Board, guarded: int) -> tuple[int, int, int]:
    """For pawns, knights and the others: at least every square from which one would give check or fork."""
    sliders = board.us & (board.diagonal | board.straight)
    occupied, king = (board.us | board.them) ^ sliders, first(board.them & board.kings)
    prey = worth_attacking(board, KNIGHT, guarded)
    knights = seen = twice_by_knight = twice_by_slider = 0
    while prey:
        square, prey = pop(prey)
        jumps, lines = reach(KNIGHT, square, occupied), reach(QUEEN, square, occupied)
        twice_by_knight, knights = twice_by_knight | knights & jumps, knights | jumps
        twice_by_slider, seen = twice_by_slider | seen & lines, seen | lines
    by_pawn = down(beside(board.them & ~board.pawns))
    return by_pawn, twice_by_knight | reach(KNIGHT, king, occupied), twice_by_slider | reach(QUEEN, king, occupied)


@inlined
def _prize(board: Board, move: int) -> int:
    return VALUE[victim_of(board, move)] + 8 * (promotion_of(move) == QUEEN)


@inlined
def _ranked(board: Board, move: int, guarded: int) -> int:
    """Captures come first, then escapes."""
    origin, to = squares_of(move)
    piece, prize = piece_on(board, origin), _prize(board, move)
    priority = 64 + 16 * prize - piece if prize else 16 - 8 * has(guarded, to) + has(guarded, origin) * (1 + piece)
    return priority << 16 | move


@internal
def _list_answers(board: Board, quiet: bool, row: np.ndarray) -> int:
    """The moves that win something, or all the others. A capture often answers well enough to spare listing those."""
    wanted = ~board.them if quiet else _worth_over(board, 0) | _promotions(board)
    found, kept = legal_moves(board, wanted, row), 0
    guarded = _guarded(board) if quiet else 0
    for move in row[:found]:
        if (_prize(board, move) == 0) == quiet:
            row[kept] = _ranked(board, move, guarded)
            kept += 1
    return kept


@inlined
def _promotions(board: Board) -> int:
    return RANK_8 if board.us & board.pawns & down(RANK_8) else 0


@internal
def _list_attacks(board: Board, threats: int, needed: int, row: np.ndarray) -> int:
    """Sound captures worth over `needed`, and with `threats`, checks and forks."""
    occupied, wanted = board.us | board.them, _worth_over(board, needed) | _promotions(board)
    guarded = unmasking = by_pawn = by_knight = by_other = kept = 0
    if threats > 0:
        guarded, unmasking = _guarded(board), screens(board, first(board.them & board.kings), board.us)
        by_pawn, by_knight, by_other = _threatening_squares(board, guarded)
    possible = EVERYWHERE if unmasking else wanted | by_pawn | by_knight | by_other
    for move in row[: legal_moves(board, possible, row) if possible else 0]:
        origin, to = squares_of(move)
        useful = by_pawn if has(board.pawns, origin) else by_knight if has(board.knights, origin) else by_other
        if not has(wanted | useful, to) | has(unmasking, origin):
            continue
        piece, prize, forcing = piece_on(board, origin), _prize(board, move), False
        if threats > 0:
            hit = reach(promotion_of(move) or piece, to, occupied ^ bit(origin))
            hit &= worth_attacking(board, piece, guarded)
            forcing = hit & board.kings != 0 or (has(unmasking, origin) != 0 and piece != PAWN)
            if not forcing and count(hit) > 1 and hit & ~board.pawns:
                forcing = exchange(board, move) >= 0
        if forcing or (prize > needed and (prize >= VALUE[piece] or exchange(board, move) >= 0)):
            row[kept] = _ranked(board, move, guarded) | _FORCING * forcing
            kept += 1
    return kept


@inlined
def take_best(row: np.ndarray) -> int:
    last, best = row[LEFT] - 1, 0
    for index in range(1, last + 1):
        best = index if row[index] > row[best] else best
    move = row[best]
    row[best], row[LEFT] = row[last], last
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
        best, left, has_more = balance(board), 0, False
        if depth < _DEEPEST and nodes < _MOST_NODES:
            in_check = checkers(board) != 0
            answering = answering or in_check
            if answering:
                left = _list_answers(board, boolean(False), row)
                has_more, left = left > 0, left or _list_answers(board, boolean(True), row)
                best = -MATE if left or in_check else 0
            elif best < beta:
                left = _list_attacks(board, threats, max(alpha - best, 0), row)
        store(board, row[MOST_MOVES:])
        row[LEFT], row[ALPHA], row[BETA], row[BEST] = left, alpha, beta, best
        row[_THREATS], row[_HAS_MORE], row[_ANSWERING] = threats, has_more, answering
        while row[LEFT] == 0 or row[BEST] >= row[BETA]:
            if row[_HAS_MORE] and row[BEST] < row[BETA]:
                row[LEFT], row[_HAS_MORE] = _list_answers(load(row[MOST_MOVES:]), boolean(True), row), False
                continue
            if depth == 0:
                return row[BEST], chosen
            value, depth = -row[BEST], depth - 1
            row = stack[depth]
            if value > row[BEST]:
                row[BEST], chosen = value, trying if depth == 0 else chosen
        move = take_best(row)
        trying = move & ~_FORCING if depth == 0 else trying
        board, answering = play(load(row[MOST_MOVES:]), move), move & _FORCING != 0
        threats = row[_THREATS] if row[_ANSWERING] else (row[_THREATS] - 1) * answering
        alpha, beta, depth = -row[BETA], -max(row[ALPHA], row[BEST]), depth + 1
