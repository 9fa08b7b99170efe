"""Features that are quick to work out for every legal move."""

import numpy as np
from numba import int64

from sparring.chess.rules.attack_map import (
    AHEAD,
    DANGERS,
    GAINS,
    HELD,
    LOSING,
    THEM,
    US,
    gain_class,
    pawn_standing,
    pin_on,
)
from sparring.chess.rules.bags import Vocabulary, note
from sparring.chess.rules.bits import (
    BETWEEN,
    EMPTY,
    KING,
    KING_REACH,
    PAWN,
    bit,
    count,
    distance,
    first,
    has,
    pop,
    reach,
)
from sparring.chess.rules.board import Board, checkers, moved, promotion_of, squares_of, turned, victim_of
from sparring.chess.rules.position_context import AGES, TURNS_RECALLED
from sparring.chess.rules.tactics import dearest, exchange, worth_attacking
from sparring.core.jit import inlined, internal

MOST_ROWS = 32
vocabulary = feature = Vocabulary()
_TO, _FROM, _STEP, _CAPTURE = feature(6, 64), feature(6, 64), feature(6, 15, 8), feature(6, 7, DANGERS, 2)
_EXCHANGE, _ESCAPE, _CHECK, _SPECIAL = feature(6, GAINS, 2), feature(6, DANGERS, 3, 3), feature(6, 3, 3), feature(7, 3)
_THREAT, _GUARD, _ABANDON, _LANDING = feature(6, 7, 3, 3), feature(6, 7, 3), feature(6, 7), feature(6, 7, 3)
_NEAR_LAST, _NEAR_OWN, _AGE, _OFFERED = feature(8, 8), feature(8, 8), feature(6, AGES, 2), feature(2, 3, 4, 2)
_THEIR_KING, _OWN_KING, _SIEGE, _FREEDOM = feature(6, 8, 3), feature(6, 8, 3), feature(6, 4, 4), feature(6, 7, 7)
_FILE, _PAWN, _BEST, _ANSWER = feature(6, 4, 4), feature(8, 16), feature(2, 2, 7), feature(5, 7)
_RECAPTURE, _VACATED, _KICK, _PIN = feature(7, AGES, 2), feature(6, 6), feature(6, 2, 2, 2), feature(6, 3, 3)
_HITS_LAST = feature(6, 2, 2, 2)


@inlined
def _file_pawns(board: Board, square: int) -> int:
    pawns = (AHEAD[US, square] | AHEAD[THEM, square]) & board.pawns
    return (pawns & board.us != 0) + 2 * (pawns & board.them != 0)


@inlined
def _answer(feared: int, origin: int, to: int, hit: int) -> int:
    """How a move meets a threat: it takes the attacker, moves the target, blocks, guards, or does nothing."""
    attacker, target = squares_of(feared)
    if to == attacker or origin == target:
        return int(origin == target)
    return 2 if has(BETWEEN[attacker, target], to) else 4 - has(hit, target)


@inlined
def _with_danger(seen: np.void, among: int, least: int) -> int:
    found = 0
    while among:
        square, among = pop(among)
        found |= bit(square) if seen["danger"][square] >= least else 0
    return found


@inlined
def _note_memory(
    board: Board, move: int, hit: int, attack_maps: np.ndarray, context: np.void, rows: np.ndarray
) -> None:
    seen, (origin, to) = attack_maps[0], squares_of(move)
    piece, victim = seen["code"][origin], victim_of(board, move)
    note(rows, _AGE, (piece, context["age"][origin], context["came_from"][origin] == to))
    note(rows, _VACATED, (piece, context["vacated"][to]))
    if victim != EMPTY:
        note(rows, _RECAPTURE, (context["recent_victims"][1], context["age"][to], seen["danger"][to] >= LOSING))
    if context["recent"][1]:
        last = squares_of(context["recent"][1])[1]
        note(rows, _NEAR_LAST, (distance(last, to), distance(last, origin)))
        note(rows, _HITS_LAST, (piece, has(hit, last), has(seen["reach"][last], origin), has(seen["reach"][last], to)))
    if context["recent"][2]:
        own, turns = squares_of(context["recent"][2])[1], 0
        note(rows, _NEAR_OWN, (distance(own, to), distance(own, origin)))
        for turn in range(TURNS_RECALLED):
            turns += has(context["offered"][turn, origin], to)
        was_safe = has(attack_maps[2]["safe"][US, piece], to)
        if victim != EMPTY:
            was_safe = attack_maps[2]["code"][to] == seen["code"][to] and attack_maps[2]["danger"][to] >= LOSING
        note(rows, _OFFERED, (piece == PAWN, (victim != EMPTY) + (PAWN < victim < EMPTY), turns, was_safe))


@internal
def describe_move(board: Board, move: int, attack_maps: np.ndarray, context: np.void, rows: np.ndarray) -> None:
    seen, after, (origin, to) = attack_maps[0], moved(board, move), squares_of(move)
    piece, victim, gain = int64(seen["code"][origin]), victim_of(board, move), exchange(board, move)
    becomes, soundness, had = promotion_of(move) or piece, 1 + (gain > 0) - (gain < 0), seen["reach"][origin]
    hit, checking = reach(becomes, to, after.us | after.them), checkers(turned(after))
    prey = worth_attacking(after, becomes, seen["once"][THEM]) & hit
    their_king, own_king = first(board.kings & board.them) & 63, first(board.kings & board.us) & 63
    was_in_danger = 1 + (attack_maps[1]["danger"][origin] > HELD) if attack_maps[1]["code"][origin] == piece else 0
    note(rows, _TO, (piece, to))
    note(rows, _FROM, (piece, origin))
    note(rows, _STEP, (piece, (to >> 3) - (origin >> 3) + 7, abs((to & 7) - (origin & 7))))
    note(rows, _EXCHANGE, (piece, gain_class(gain), victim != EMPTY))
    note(rows, _ESCAPE, (piece, seen["danger"][origin], was_in_danger, soundness))
    note(rows, _THREAT, (piece, dearest(after, prey & ~board.kings), count(prey) - 1, soundness))
    note(rows, _GUARD, (piece, dearest(after, _with_danger(seen, hit & ~had & after.us, HELD + 1)), soundness))
    note(rows, _ABANDON, (piece, dearest(after, _with_danger(seen, had & ~hit & after.us & ~bit(to), HELD))))
    taker = PAWN
    while taker < EMPTY and not has(seen["attacks"][THEM, taker], to):
        taker += 1
    note(rows, _LANDING, (piece, taker, has(seen["once"][US], to) + has(seen["twice"][US], to)))
    closing = distance(origin, their_king) - distance(to, their_king)
    note(rows, _THEIR_KING, (piece, distance(to, their_king), 1 + closing))
    note(rows, _OWN_KING, (piece, distance(to, own_king), 1 + distance(origin, own_king) - distance(to, own_king)))
    note(rows, _SIEGE, (piece, count(hit & KING_REACH[their_king]), count(had & KING_REACH[their_king])))
    note(rows, _FILE, (piece, _file_pawns(board, origin), _file_pawns(after, to)))
    kicks, is_outpost = seen["kicks"][THEM], not seen["attacks"][THEM, PAWN] & (AHEAD[US, to] | bit(to))
    note(rows, _KICK, (piece, has(kicks, to), has(kicks, origin), is_outpost))
    note(rows, _PIN, (piece, pin_on(seen, origin), (hit & seen["pinned"] & after.them != 0) + 2 * pin_on(seen, to)))
    if piece == PAWN:
        note(rows, _PAWN, (to >> 3, pawn_standing(after, US, to)))
    else:
        freedom = count(hit & ~after.us & seen["safe"][US, piece])
        note(rows, _FREEDOM, (piece, (seen["freedom"][origin] + 1) // 2, (freedom + 1) // 2))
    if has(board.them, to):
        note(rows, _CAPTURE, (piece, victim, seen["danger"][to], soundness > 0))
    if checking:
        note(rows, _CHECK, (piece, (checking != bit(to)) + (count(checking) > 1), soundness))
    if promotion_of(move):
        note(rows, _SPECIAL, (promotion_of(move), soundness))
    elif (piece == KING and abs(to - origin) == 2) or (victim != EMPTY and not has(board.them, to)):
        note(rows, _SPECIAL, (piece, soundness))
    if move == context["best"][0] or move == context["best"][1]:
        most = gain_class(context["gains"][int(move == context["best"][1])])
        note(rows, _BEST, (move == context["best"][0], move == context["best"][1], most - 6))
    if context["feared"][1]:
        note(rows, _ANSWER, (_answer(context["feared"][1], origin, to, hit), gain_class(context["threats"][1]) - 6))
    _note_memory(board, move, hit, attack_maps, context, rows)
