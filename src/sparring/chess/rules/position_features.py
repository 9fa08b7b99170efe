"""Features of a position as a whole."""

import numpy as np

from sparring.chess.rules.attack_map import (
    DANGERS,
    GAINS,
    HELD,
    LOSING,
    gain_class,
    pawn_standing,
    pin_on,
)
from sparring.chess.rules.bags import Vocabulary, note
from sparring.chess.rules.bits import KING, PAWN, count, first, has, pop
from sparring.chess.rules.board import balance, checkers, material, piece_on, pieces, squares_of
from sparring.chess.rules.position_context import AGES
from sparring.chess.rules.positions import Positions, board_before
from sparring.core.jit import internal

MOST_ROWS = 384
vocabulary = feature = Vocabulary()
_PLACE, _DANGER_OVER_TIME, _ATTACKED_PLACE = feature(12, 64), feature(12, DANGERS, 3, 3), feature(2, 64)
_FREEDOM, _PIN, _JUST_MOVED, _PAWN = feature(12, 9), feature(12, 3), feature(12, AGES), feature(2, 8, 16)
_RECENT_TO, _RECENT_FROM, _RECENT_CAPTURE = feature(2, 7, 64), feature(2, 64), feature(4, 7, 7)
_COUNTS, _BALANCE, _PHASE, _SWING = feature(5, 9, 5), feature(25), feature(20), feature(3, GAINS)
_RIGHTS, _CHECK, _CHOICES, _PLIES = feature(2, 2, 2, 2), feature(7), feature(24), feature(40)
_GAINS, _THREATS, _FEARED = feature(GAINS, GAINS), feature(GAINS, GAINS), feature(7, 7)
_SIEGE, _CHECKS, _TOTAL_FREEDOM, _KING_FILES = feature(2, 12), feature(2, 5), feature(2, 16), feature(8, 8)


@internal
def describe_position(
    positions: Positions, index: int, attack_maps: np.ndarray, context: np.void, rows: np.ndarray
) -> None:
    board, seen, known = board_before(positions, index, 0), attack_maps[0], positions.known[index]
    left = board.us | board.them
    while left:
        square, left = pop(left)
        code, danger, side = seen["code"][square], seen["danger"][square], has(board.them, square)
        note(rows, _PLACE, (code, square))
        if danger >= HELD or not has(board.pawns, square):
            before = 1 + (attack_maps[1]["danger"][square] >= LOSING) if attack_maps[1]["code"][square] == code else 0
            earlier = 1 + (attack_maps[2]["danger"][square] >= LOSING) if attack_maps[2]["code"][square] == code else 0
            note(rows, _DANGER_OVER_TIME, (code, danger, before * (known > 0), earlier * (known > 1)))
        if danger > HELD:
            note(rows, _ATTACKED_PLACE, (side, square))
        if pin_on(seen, square):
            note(rows, _PIN, (code, pin_on(seen, square)))
        if context["age"][square] < AGES - 1:
            note(rows, _JUST_MOVED, (code, context["age"][square]))
        if not has(board.pawns, square):
            note(rows, _FREEDOM, (code, seen["freedom"][square]))
        elif pawn_standing(board, side, square) & 7:
            note(rows, _PAWN, (side, square >> 3, pawn_standing(board, side, square)))
    for plies in range(1, min(known, 4) + 1):
        origin, to = squares_of(context["recent"][plies])
        piece = piece_on(board_before(positions, index, plies), origin)
        note(rows, _RECENT_CAPTURE, (plies - 1, piece, context["recent_victims"][plies]))
        if plies <= 2:
            note(rows, _RECENT_TO, (plies - 1, piece, to))
            note(rows, _RECENT_FROM, (plies - 1, origin))
    for piece in range(PAWN, KING):
        ours, theirs = count(pieces(board, piece) & board.us), count(pieces(board, piece) & board.them)
        note(rows, _COUNTS, (piece, ours, ours - theirs + 2))
    for step in range(3):
        note(rows, _SWING, (step, gain_class(balance(board) - balance(board_before(positions, index, 2 << step)))))
    for side in range(2):
        note(rows, _SIEGE, (side, seen["siege"][side]))
        note(rows, _CHECKS, (side, seen["checks"][side]))
        note(rows, _TOTAL_FREEDOM, (side, seen["total_freedom"][side] // 3))
    choices, rights = positions.starts[index + 1] - positions.starts[index], board.rights
    note(rows, _BALANCE, (balance(board) + context["gains"][0] + 12,))
    note(rows, _PHASE, (material(board, board.us | board.them) // 4,))
    note(rows, _RIGHTS, (has(rights, 0), has(rights, 7), has(rights, 56), has(rights, 63)))
    note(rows, _CHECK, (piece_on(board, first(checkers(board))) if checkers(board) else 6,))
    note(rows, _CHOICES, (min(choices, 6 + choices // 3),))
    note(rows, _PLIES, (min(known, 10 + known // 4),))
    note(rows, _GAINS, (gain_class(context["gains"][0]), gain_class(context["gains"][1])))
    note(rows, _THREATS, (gain_class(context["threats"][0]), gain_class(context["threats"][1])))
    note(rows, _KING_FILES, (first(board.kings & board.us) & 7, first(board.kings & board.them) & 7))
    if context["feared"][1]:
        origin, to = squares_of(context["feared"][1])
        note(rows, _FEARED, (piece_on(board, origin), piece_on(board, to)))
