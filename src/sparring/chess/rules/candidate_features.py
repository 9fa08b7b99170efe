"""Features that look at the board after a move. They are worked out only for the moves that people might play."""

import numpy as np
from numba import boolean, int64

from sparring.chess.rules import move_features
from sparring.chess.rules.attack_map import (
    DANGERS,
    GAINS,
    NOBODY,
    THEM,
    TRADABLE,
    US,
    gain_class,
    map_attacks,
    pawn_standing,
    pin_on,
)
from sparring.chess.rules.bags import Vocabulary, note
from sparring.chess.rules.bits import (
    BISHOP,
    KING,
    KNIGHT,
    PAWN,
    RAY,
    as_set,
    bit,
    count,
    distance,
    first,
    has,
    pop,
    reach,
)
from sparring.chess.rules.board import (
    Board,
    attackers,
    balance,
    checkers,
    moved,
    piece_on,
    pieces,
    squares_of,
    turned,
    victim_of,
    without_en_passant,
)
from sparring.chess.rules.moves import EVERYWHERE, legal_moves
from sparring.chess.rules.position_context import AGES, flip_move
from sparring.chess.rules.positions import Positions, board_before
from sparring.chess.rules.tactics import search, worth_attacking
from sparring.core.jit import inlined, internal

MOST_ROWS = 512
vocabulary = feature = Vocabulary(move_features.vocabulary.rows)  # A candidate has the quick features too.
_PATH, _AROUND_TO, _AROUND_FROM = feature(3, 64, 16), feature(6, 12, 5, 5), feature(6, 12, 3, 3)
_FROM_KING, _FROM_QUEEN = feature(6, 2, 15, 8), feature(6, 8, 8)
_DANGER, _FREEDOM, _PIN = feature(12, DANGERS, DANGERS, 2), feature(12, 4, 5), feature(12, 3, 3)
_HITS, _HITS_PLACE, _HITS_AGE, _HIT_BEFORE = (
    feature(6, 12, DANGERS, 2),
    feature(6, 64),
    feature(2, AGES),
    feature(6, 12),
)
_THROUGH, _OPENS, _CLOSES = feature(3, 12, 12), feature(12, 13, 2), feature(12, 13, 2)
_COVERS_TO, _COVERS_FROM, _NEXT, _NEXT_FORK = feature(6, 12), feature(6, 12), feature(6, 6, 3), feature(6, 3)
_STANDS, _PAWNS_AFTER, _REPEATS = feature(6, DANGERS, 8), feature(2, 16, 16), feature(3)
_RESULT, _REGRET, _RELIEF = feature(3, GAINS), feature(3, GAINS), feature(2, GAINS, 2)
_REPLY, _REPLY_WAY, _REPLY_SEEN = feature(2, 6, 7, 3), feature(2, 8, 3), feature(2, 2, 2)
_THREAT, _THREAT_WITH, _EVASIONS = feature(2, GAINS, 2), feature(2, 6, 7, 2), feature(6, 3)
_CHECKS, _SIEGE, _TOTAL_FREEDOM, _SPACE = feature(2, 4, 4), feature(2, 6, 7), feature(2, 17), feature(2, 2, 9)
_CENTRE, _FAR_HALF = as_set([27, 28, 35, 36]), as_set(range(32, 64))
_NEAR = np.array(
    [[as_set(b for b in range(64) if max(abs(a % 8 - b % 8), abs(a // 8 - b // 8)) <= steps) for a in range(64)]
     for steps in range(3)]
)  # fmt: skip


@inlined
def _offset(centre: int, square: int) -> tuple[int, int]:
    """Forwards, and towards the middle files: one pattern then serves both wings."""
    across = (square & 7) - (centre & 7)
    return (square >> 3) - (centre >> 3), -across if centre & 4 else across


@internal
def _note_neighbours(after: Board, piece: int, move: int, then: np.void, rows: np.ndarray) -> None:
    origin, to = squares_of(move)
    others = (after.us | after.them) & ~bit(to)
    if piece <= BISHOP:
        forward, across = _offset(origin, to)
        note(rows, _PATH, (piece, to, 8 * (forward > 0) + 4 * (across > 0) + min(abs(forward), 4) - 1))
    left = others & _NEAR[2, to]
    while left:
        square, left = pop(left)
        forward, across = _offset(to, square)
        note(rows, _AROUND_TO, (piece, then["code"][square], forward + 2, across + 2))
    left = others & _NEAR[1, origin]
    while left:
        square, left = pop(left)
        forward, across = _offset(origin, square)
        note(rows, _AROUND_FROM, (piece, then["code"][square], forward + 1, across + 1))
    for side in range(2):
        forward, across = _offset(first(after.kings & (after.them if side else after.us)), to)
        note(rows, _FROM_KING, (piece, side, forward + 7, abs(across)))
    if after.them & after.diagonal & after.straight:
        forward, across = _offset(first(after.them & after.diagonal & after.straight), to)
        note(rows, _FROM_QUEEN, (piece, abs(forward), abs(across)))


@internal
def _note_changes(board: Board, after: Board, to: int, now: np.void, then: np.void, rows: np.ndarray) -> None:
    """What becomes of the other pieces."""
    left = (board.us & after.us | after.them) & ~bit(to)
    while left:
        square, left = pop(left)
        code, before, danger = then["code"][square], now["danger"][square], then["danger"][square]
        if danger != before or danger > TRADABLE:
            note(rows, _DANGER, (code, before, danger, has(then["reach"][to], square)))
        if pin_on(now, square) != pin_on(then, square):
            note(rows, _PIN, (code, pin_on(now, square), pin_on(then, square)))
        if has(after.pawns, square):
            side = has(after.them, square)
            if after.pawns != board.pawns and pawn_standing(board, side, square) != pawn_standing(after, side, square):
                note(rows, _PAWNS_AFTER, (side, pawn_standing(board, side, square), pawn_standing(after, side, square)))
        elif then["freedom"][square] != now["freedom"][square]:
            freedom = then["freedom"][square]
            note(rows, _FREEDOM, (code, freedom, freedom - now["freedom"][square] + 2))
    for side in range(2):
        note(rows, _CHECKS, (side, now["checks"][side], then["checks"][side]))
        note(rows, _SIEGE, (side, then["siege"][side] // 2, then["siege"][side] - now["siege"][side] + 3))
        note(rows, _TOTAL_FREEDOM, (side, then["total_freedom"][side] - now["total_freedom"][side] + 8))
    for area in range(2):
        squares = _FAR_HALF if area else _CENTRE
        note(rows, _SPACE, (US, area, count(then["once"][US] & squares) - count(now["once"][US] & squares) + 4))


@inlined
def _behind(seen: np.void, occupied: int, slider: int, square: int) -> int:
    """The code of the next piece on a line, past a square."""
    past = RAY[slider, square] & ~seen["reach"][slider] & occupied
    found = past & reach(seen["code"][slider] % 6, slider, occupied & ~bit(square))
    return int64(seen["code"][first(found)]) if found else NOBODY


@internal
def _note_lines(
    board: Board, after: Board, move: int, now: np.void, then: np.void, context: np.void, rows: np.ndarray
) -> None:
    """What the piece bears on, and what bears on it."""
    origin, to = squares_of(move)
    piece, hit, had = int64(then["code"][to]), then["reach"][to], now["reach"][origin]
    occupied, was_occupied = after.us | after.them, board.us | board.them
    note(rows, _STANDS, (piece, then["danger"][to], then["freedom"][to]))
    left = hit & occupied
    while left:
        square, left = pop(left)
        code = then["code"][square]
        note(rows, _HITS, (piece, code, then["danger"][square], has(had, square)))
        if has(after.them, square):
            note(rows, _HITS_PLACE, (piece, square))
        if context["age"][square] < 3:
            note(rows, _HITS_AGE, (has(after.them, square), context["age"][square]))
        if KNIGHT < piece < KING and _behind(then, occupied, to, square) != NOBODY:
            note(rows, _THROUGH, (piece - BISHOP, code, _behind(then, occupied, to, square)))
    left = had & ~hit & was_occupied & ~bit(to)
    while left:
        square, left = pop(left)
        note(rows, _HIT_BEFORE, (piece, now["code"][square]))
    left = attackers(after, to, occupied)
    while left:
        square, left = pop(left)
        note(rows, _COVERS_TO, (piece, then["code"][square]))
        if has(after.diagonal | after.straight, square):
            note(rows, _CLOSES, (then["code"][square], _behind(then, occupied, square, to), piece == PAWN))
    left = attackers(board, origin, was_occupied)
    while left:
        square, left = pop(left)
        note(rows, _COVERS_FROM, (piece, now["code"][square]))
        if has(board.diagonal | board.straight, square) and square != to:
            note(rows, _OPENS, (now["code"][square], _behind(now, was_occupied, square, origin), piece == PAWN))
    if piece != PAWN:
        left, prey = hit & ~after.us & then["safe"][US, piece], worth_attacking(after, piece, then["once"][THEM])
        next_hit = most = 0
        while left:
            square, left = pop(left)
            found = reach(piece, square, occupied ^ bit(to)) & prey
            next_hit, most = next_hit | found, max(most, count(found))
        note(rows, _NEXT_FORK, (piece, most))
        for kind in range(6):
            if next_hit & pieces(after, kind):
                note(rows, _NEXT, (piece, kind, count(next_hit & pieces(after, kind))))


@internal
def _note_searches(board: Board, after: Board, to: int, context: np.void, stack: np.ndarray, rows: np.ndarray) -> None:
    """What the move wins or loses by force, and what it threatens."""
    replying, stake, threatened, value = turned(after), balance(board), False, 0
    is_check = checkers(replying) != 0
    for threats in range(2):
        value, reply = search(replying, threats, boolean(False), stack)
        result = -value - stake
        note(rows, _RESULT, (threats, gain_class(result)))
        note(rows, _REGRET, (threats, gain_class(max(result - max(context["gains"][threats], 0), -150))))
        note(rows, _RELIEF, (threats, gain_class(min(result + context["threats"][threats], 150)), result < 0))
        if reply:
            source, target = squares_of(reply)
            on = (target == to ^ 56) + 2 * (target != to ^ 56 and has(replying.them, target) == 0)
            note(rows, _REPLY, (threats, piece_on(replying, source), victim_of(replying, reply), on))
            if result < 0:
                note(rows, _REPLY_WAY, (threats, distance(source, target), 1 + (target >> 3) - (source >> 3)))
                is_old, is_fresh = flip_move(reply) == context["feared"][threats], context["age"][source ^ 56] == 0
                note(rows, _REPLY_SEEN, (threats, is_old, is_fresh))
        if not is_check:
            again = without_en_passant(after)
            gain, follow_up = search(again, threats, boolean(False), stack)
            gain -= balance(after)
            note(rows, _THREAT, (threats, gain_class(gain), gain > context["gains"][threats]))
            threatened |= gain > 0 and threats == 0
            if follow_up:
                source = squares_of(follow_up)[0]
                note(rows, _THREAT_WITH, (threats, piece_on(again, source), victim_of(again, follow_up), source == to))
    if is_check:
        evasions = legal_moves(replying, int64(EVERYWHERE), stack[0])
        note(rows, _EVASIONS, (evasions, count(attackers(after, to, after.us | after.them) & after.them)))
    if is_check or threatened:
        value = search(replying, int64(is_check), boolean(True), stack)[0]
    note(rows, _RESULT, (2, gain_class(-value - stake)))


@inlined
def describe_candidate(
    positions: Positions,
    index: int,
    move: int,
    now: np.void,
    then: np.void,
    context: np.void,
    stack: np.ndarray,
    rows: np.ndarray,
) -> None:
    """`then` is working memory."""
    board, (origin, to) = board_before(positions, index, 0), squares_of(move)
    after, repeats = moved(board, move), 0
    map_attacks(after, then)
    for plies in range(3, min(positions.known[index], 12) + 1, 2):
        repeats += board_before(positions, index, plies) == after
    if repeats:
        note(rows, _REPEATS, (repeats,))
    _note_neighbours(after, piece_on(board, origin), move, then, rows)
    _note_changes(board, after, to, now, then, rows)
    _note_lines(board, after, move, now, then, context, rows)
    _note_searches(board, after, to, context, stack, rows)
