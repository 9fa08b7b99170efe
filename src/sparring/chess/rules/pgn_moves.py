"""The second pass over PGN: a game's main line, with its clocks and evaluations."""

import numpy as np
from numba import int64

from sparring.chess.rules.bits import FILE_A, KING, PAWN, RANK_1, bit, has
from sparring.chess.rules.board import Board, checkers, load, piece_on, play, promotion_of
from sparring.chess.rules.games import EVAL_CAP, MOST_PLIES
from sparring.chess.rules.moves import EVERYWHERE, legal_moves
from sparring.chess.rules.pgn_split import (
    AMBIGUOUS,
    ENDS_WORD,
    ILLEGAL,
    NULL_MOVE,
    TOO_LONG,
    UNREADABLE,
    comment_end,
    is_line_comment,
    skip_blanks,
    word_end,
)
from sparring.chess.rules.text import (
    byte_set,
    equals,
    is_digit,
    is_letter,
    line_end,
    peek,
    read_number,
    skip_spaces,
    starts_with,
    word,
)
from sparring.core.jit import inlined, internal, kernel

# Knight, bishop, rook, queen and king in English, German, French, Spanish or Italian, and Dutch. One game keeps to one.
_ALPHABETS = (b"NBRQK", b"SLTDK", b"CFTDR", b"CATDR", b"PLTDK")
_PIECE = np.array([[letters.find(byte) + 1 or -1 for byte in range(256)] for letters in _ALPHABETS])
_PIECE[0, ord("P")] = PAWN
_FIGURINE, _WHITE_KING = word("♔")[:2], word("♔")[2]
_FIGURINE_PIECE = np.array([5, 4, 3, 2, 1, 0] * 2)
_ELLIPSIS, _CLOCK, _EVAL = word("…"), word("[%clk"), word("[%eval")
_EN_PASSANT, _SHORT_EN_PASSANT, _DASHES, _Z0 = word("e.p."), word("ep"), word("--"), word("z0")
_IS_CASTLE, _IS_FILLER = byte_set(b"Oo0"), byte_set(b"x-:=/")
_IS_REMARK = byte_set(b"+#!?=-/.~<>,$\x85" + bytes(range(128, 256)))
_PLACE = np.array(
    [{**{97 + n: n for n in range(8)}, **{49 + n: 8 + n for n in range(8)}}.get(b, -1) for b in range(256)]
)


@inlined
def _piece_at(text: np.ndarray, at: int, end: int, alphabet: int) -> tuple[int, int]:
    """The piece named here, or -1; and where its name stops."""
    if starts_with(text, at, end, _FIGURINE) and 0 <= peek(text, at + 2, end) - _WHITE_KING < 12:
        return _FIGURINE_PIECE[text[at + 2] - _WHITE_KING], at + 3
    piece = _PIECE[alphabet, peek(text, at, end)]
    return piece, at + (piece >= 0)


@inlined
def _is_remark(text: np.ndarray, at: int, end: int) -> bool:
    """Whether the rest of a word says nothing about the move: !?, +-, e.p., or N for a novelty."""
    while at < end and _IS_REMARK[text[at]]:
        at += 1
    if starts_with(text, at, end, _EN_PASSANT) or starts_with(text, at, end, _SHORT_EN_PASSANT):
        at += 4 if text[at + 1] == ord(".") else 2
    elif peek(text, at, end) == ord("N"):
        at += 1
    while at < end and _IS_REMARK[text[at]]:
        at += 1
    return at == end


@internal
def _read_move(board: Board, is_black: bool, text: np.ndarray, alphabet: int, legal: np.ndarray) -> int:
    """The move that a word names in short or long algebraic notation, or the negative of a problem."""
    end, origins, promotion, places, known = len(text), EVERYWHERE, 0, 0, 0
    piece, at = _piece_at(text, int64(0), end, alphabet)
    is_castling = _IS_CASTLE[text[0]]
    if is_castling:
        while at < end and (_IS_CASTLE[text[at]] or _IS_REMARK[text[at]]):
            known, at = known + _IS_CASTLE[text[at]], at + 1
        if not 2 <= known <= 3:
            return -UNREADABLE
        piece, origins, to = KING, bit(4), 6 if known == 2 else 2
    else:
        while at < end and known < 4 and (_PLACE[text[at]] >= 0 or _IS_FILLER[text[at]]):
            if known >= 2 and places & 0x88 == 8 and starts_with(text, at, end, _EN_PASSANT[:2]):
                break
            if known >= 2 and starts_with(text, at, end, _SHORT_EN_PASSANT):
                break
            if _PLACE[text[at]] >= 0:
                places, known = places << 4 | _PLACE[text[at]], known + 1
            at += 1
        if known < 2 or places & 0x88 != 8:
            return -UNREADABLE
        flip = 7 * is_black
        to = 8 * (places & 7 ^ flip) + (places >> 4 & 7)
        for hint in range(2, known):
            place = places >> 4 * hint & 15
            origins &= FILE_A << place if place < 8 else RANK_1 << 8 * (place & 7 ^ flip)
        if piece < 0 and known < 4:
            piece, origins = PAWN, FILE_A << (to & 7) if known == 2 else origins
        if to >= 56 and piece <= PAWN:
            at += peek(text, at, end) == ord("=")
            promotion, stop = _piece_at(text, at, end, alphabet)
            if promotion < 0 and is_letter(peek(text, at, end)):
                promotion, stop = _PIECE[alphabet, text[at] & ~32], at + 1
            promotion, at = max(promotion, 0), stop if promotion > 0 else at
    if not _is_remark(text, at, end):
        return -UNREADABLE
    found = -ILLEGAL
    for move in legal[: legal_moves(board, bit(to), legal)]:
        origin = move & 63
        if has(origins, origin) and promotion_of(move) == promotion and (piece < 0 or piece == piece_on(board, origin)):
            if found >= 0:
                return -AMBIGUOUS
            found = move
    return found


@internal
def _read_commands(text: np.ndarray, at: int, end: int, ply: int, evals: np.ndarray, clocks: np.ndarray) -> None:
    for start in range(at, end):
        if text[start] != ord("["):
            continue
        if starts_with(text, start, end, _CLOCK):
            seconds, at = read_number(text, skip_spaces(text, start + len(_CLOCK), end), end)
            while peek(text, at, end) == ord(":"):
                part, at = read_number(text, at + 1, end)
                seconds = min(60 * seconds + part, 1e9)
            clocks[ply] = seconds
        elif starts_with(text, start, end, _EVAL):
            at = skip_spaces(text, start + len(_EVAL), end)
            is_mate = peek(text, at, end) == ord("#")
            sign = peek(text, at + is_mate, end)
            pawns, _ = read_number(text, at + is_mate + (sign == ord("-") or sign == ord("+")), end)
            if pawns > 0 or (pawns == 0 and not is_mate):
                size = EVAL_CAP if is_mate else min(np.rint(100 * pawns), EVAL_CAP)
                evals[ply] = -size if sign == ord("-") else size


@inlined
def _after_move_number(text: np.ndarray, at: int, end: int) -> int:
    digits = at
    while is_digit(peek(text, digits, end)):
        digits += 1
    at = digits if peek(text, at, end) != ord("0") else at
    while peek(text, at, end) == ord(".") or starts_with(text, at, end, _ELLIPSIS):
        at += 1 if text[at] == ord(".") else len(_ELLIPSIS)
    return at


@internal
def _read_game(
    text: np.ndarray, header: np.void, span: np.void, alphabet: int, out: tuple[np.ndarray, ...], legal: np.ndarray
) -> tuple[int, int, int]:
    """The number of plies; a problem, or 0; and where it is."""
    moves, evals, clocks = out
    board, is_black = load(header["start"]), header["black_first"]
    plies, depth, end = int64(0), 0, span["end"]
    at = skip_blanks(text, span["moves"], end)
    while at < end:
        byte = text[at]
        if byte == ord("{"):
            stop, _ = comment_end(text, at, end)
            if plies and not depth:
                _read_commands(text, at, stop, plies - 1, evals, clocks)
        elif is_line_comment(text, at):
            stop = line_end(text, at, end)
        elif byte == ord("(") or byte == ord(")"):
            depth, stop = depth + (1 if byte == ord("(") else -1), at + 1
        else:
            stop = at + 1 if ENDS_WORD[byte] and byte != ord("$") else word_end(text, at, end)
            start = _after_move_number(text, at, stop)
            if not depth and (equals(text, start, stop, _DASHES) or equals(text, start, stop, _Z0)):
                return plies, NULL_MOVE, at
            if not depth and byte != ord("$") and not _is_remark(text, start, stop):
                move = _read_move(board, is_black, text[start:stop], alphabet, legal)
                if move < 0 or plies == MOST_PLIES:
                    return plies, -move if move < 0 else TOO_LONG, at
                moves[plies], evals[plies], clocks[plies] = move, np.nan, np.nan
                board, is_black, plies = play(board, move), not is_black, plies + 1
        at = skip_blanks(text, stop, end)
    # Lichess gives no evaluation after mate or stalemate.
    if plies > 1 and not np.isnan(evals[plies - 2]) and not legal_moves(board, int64(EVERYWHERE), legal):
        evals[plies - 1] = (EVAL_CAP if is_black else -EVAL_CAP) if checkers(board) else 0
    return plies, 0, 0


@kernel
def read_moves(
    text: np.ndarray, headers: np.ndarray, spans: np.ndarray, out: tuple[np.ndarray, ...], legal: np.ndarray
) -> int:
    """Write the moves, evaluations and clocks of sound games end to end, and note the others' problems."""
    moves, evals, clocks = out
    total = 0
    for game in range(len(headers)):
        header, span = headers[game], spans[game]
        if span["problem"]:
            continue
        for alphabet in range(len(_PIECE)):
            rest = (moves[total:], evals[total:], clocks[total:])
            plies, problem, at = _read_game(text, header, span, alphabet, rest, legal)
            if not problem:
                header["plies"], span["problem"], total = plies, 0, total + plies
                break
            # The alphabet that gets furthest is the game's own, and names the true fault.
            if not span["problem"] or at > span["problem_at"]:
                span["problem"], span["problem_at"] = problem, at
    return total
