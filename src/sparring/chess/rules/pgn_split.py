"""The first pass over PGN: find where each game ends, and read its tags. Nothing in one game can spoil the next."""

import numpy as np
from numba import int64

from sparring.chess.rules.board import START, load, store
from sparring.chess.rules.fen import STALE_CASTLING, read_fen
from sparring.chess.rules.games import MOST_PLIES, NAME_BYTES
from sparring.chess.rules.text import (
    NEWLINE,
    QUOTE,
    RETURN,
    SPACE,
    byte_set,
    count_lines,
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

PROBLEMS = (
    "",
    "a variant, not standard chess",
    "an illegal FEN",
    "a tag that is not closed",
    "a comment that is not closed",
    "a variation whose brackets do not pair",
    "tags with no moves or result",
    "text that is not a move",
    "an illegal move",
    "an ambiguous move",
    "a null move",
    f"over {MOST_PLIES:,} plies",
)
VARIANT, BAD_FEN, OPEN_TAG, OPEN_COMMENT, BRACKETS, NO_MOVES = range(1, 7)
UNREADABLE, ILLEGAL, AMBIGUOUS, NULL_MOVE, TOO_LONG = range(7, len(PROBLEMS))
# Where a game lies in the text. `line` is that of `begin`.
SPAN = np.dtype([(name, np.int64) for name in ("begin", "moves", "end", "line", "problem", "problem_at")])
ENDS_WORD = byte_set(bytes(range(SPACE + 1)) + b"{}()[];$*")

_LOOK_AHEAD = 1 << 16
_MARK, _NO_BREAK_SPACE = word("\ufeff"), word("\xa0")
_HALF, _HALF_SIGN, _EN_DASH = word("1/2"), word("½"), word("\N{EN DASH}")
_TAGS = (
    "event site white black result whiteelo blackelo whitetitle blacktitle timecontrol fen variant rules date utcdate"
)
_TAG_NAMES = np.array([word(name.ljust(12)) for name in _TAGS.split()])
_TAG_LENGTHS = np.array([len(name) for name in _TAGS.split()])
_EVENT, _SITE, _WHITE, _BLACK, _RESULT, _WHITE_ELO, _BLACK_ELO = range(7)
_WHITE_TITLE, _BLACK_TITLE, _TIME_CONTROL, _FEN, _VARIANT, _RULES, _DATE, _UTC_DATE, _OTHER = range(7, 16)
_STANDARD = np.array([word(name.ljust(13)) for name in ("standard", "chess", "normal", "from position", "?", "-")])
_STANDARD_LENGTHS = np.array([len(bytes(name).strip()) for name in _STANDARD])
_BOT, _NEW_GAME = word("bot"), word('[event "')
_LICHESS, _RATED, _CASUAL, _GAME = word("https://lichess.org"), word("rated "), word("casual "), word(" game")


@inlined
def skip_blanks(text: np.ndarray, at: int, end: int) -> int:
    """Also skips byte-order marks, which joining files leaves between games."""
    while True:
        at = skip_spaces(text, at, end)
        if peek(text, at, end) < 128:
            return at
        if starts_with(text, at, end, _MARK):
            at += len(_MARK)
        elif starts_with(text, at, end, _NO_BREAK_SPACE):
            at += len(_NO_BREAK_SPACE)
        elif text[at] == 0xA0:
            at += 1
        else:
            return at


@inlined
def word_end(text: np.ndarray, at: int, end: int) -> int:
    at += 1
    while at < end and not ENDS_WORD[text[at]] and text[at] != 0xA0 and text[at] != _MARK[0]:
        at += 1
    return at


@inlined
def is_line_comment(text: np.ndarray, at: int) -> bool:
    starts_line = at == 0 or text[at - 1] == NEWLINE or text[at - 1] == RETURN or text[at - 1] == _MARK[2]
    return text[at] == ord(";") or (text[at] == ord("%") and starts_line)


@internal
def _score_in(text: np.ndarray, at: int, end: int) -> float:
    """White's, if this is a result; otherwise NaN."""
    if starts_with(text, at, end, _HALF) or starts_with(text, at, end, _HALF_SIGN):
        return 0.5
    is_dash = (end - at == 3 and (text[at + 1] == ord("-") or text[at + 1] == ord(":") or text[at + 1] == 0x96)) or (
        equals(text, at + 1, end - 1, _EN_DASH)
    )
    if is_dash and is_digit(text[at]) and text[at] + text[end - 1] == ord("0") + ord("1"):
        return float(text[at] - ord("0"))
    return np.nan


@inlined
def _tag_name_end(text: np.ndarray, at: int, end: int) -> int:
    """0 unless a tag begins here."""
    if text[at] != ord("["):
        return 0
    name = stop = skip_spaces(text, at + 1, min(end, at + 4))
    while is_letter(peek(text, stop, end)) or is_digit(peek(text, stop, end)) or peek(text, stop, end) == ord("_"):
        stop += 1
    return stop if stop > name and peek(text, skip_spaces(text, stop, end), end) == QUOTE else 0


@inlined
def _tag_value_end(text: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """The closing quote, or 0; and where the tag stops. Many programs escape neither quotes nor backslashes."""
    closing = stop = 0
    while at < end and text[at] != NEWLINE and text[at] != RETURN:
        if text[at] == QUOTE:
            after = skip_spaces(text, at + 1, end)
            if peek(text, after, end) == ord("]"):
                closing, stop = at, after + 1
                if text[at - 1] != ord("\\"):
                    break
        elif starts_with(text, at, end, _NEW_GAME):  # A file that was cut here, then joined to another.
            break
        at += 1
    return closing, stop or at


@inlined
def _find(names: np.ndarray, lengths: np.ndarray, text: np.ndarray, at: int, end: int) -> int:
    for index in range(len(names)):
        if equals(text, at, end, names[index, : lengths[index]]):
            return index
    return len(names)


@internal
def _date_in(text: np.ndarray, at: int, end: int) -> int:
    """Year, month and day, or day, month and year. What is missing or unknown is 0."""
    first = second = third = 0
    for part in range(3):
        value = 0
        while is_digit(peek(text, at, end)) or peek(text, at, end) == ord("?"):
            value, at = min(10 * value + (text[at] - ord("0")), 99_999) if is_digit(text[at]) else 0, at + 1
        first, second, third = value if part == 0 else first, value if part == 1 else second, value
        at += 1
    year, day = (third, first) if third > 999 else (first, third)
    return year * 10_000 + (second * 100 + day if second <= 12 and day <= 31 else 0) if 999 < year <= 9999 else 0


@internal
def _read_tag(tag: int, text: np.ndarray, at: int, end: int, header: np.void) -> int:
    """Returns a problem, or 0."""
    at = skip_spaces(text, at, end)
    while end > at and text[end - 1] <= SPACE:
        end -= 1
    if _SITE <= tag <= _BLACK:
        name = header["site"][:] if tag == _SITE else header["players"][tag - _WHITE]
        for index in range(NAME_BYTES):
            name[index] = peek(text, at + index, end)
        header["is_lichess"] |= tag == _SITE and starts_with(text, at, end, _LICHESS)
    elif tag == _EVENT:
        is_worded_so = starts_with(text, at, end, _RATED) or starts_with(text, at, end, _CASUAL)
        header["is_lichess"] |= is_worded_so and equals(text, end - len(_GAME), end, _GAME)
    elif _DATE <= tag <= _UTC_DATE:
        header["date"] = max(header["date"], _date_in(text, at, end))
    elif tag == _RESULT:
        header["result"] = _score_in(text, at, end)
    elif _WHITE_ELO <= tag <= _BLACK_ELO:
        rating, _ = read_number(text, at, end)
        header["ratings"][tag - _WHITE_ELO] = rating if 100 <= rating <= 4000 else np.nan
    elif _WHITE_TITLE <= tag <= _BLACK_TITLE:
        header["has_bot"] |= equals(text, at, end, _BOT)
    elif tag == _TIME_CONTROL:
        base, at = read_number(text, at, end)
        if peek(text, at, end) == ord("/"):  # Moves/seconds.
            base, at = read_number(text, at + 1, end)
        increment = read_number(text, at + 1, end)[0] if peek(text, at, end) == ord("+") else 0.0
        if base + increment > 0:
            header["base"], header["increment"] = base, increment
    elif tag == _FEN and at < end:
        fault, header["black_first"] = read_fen(text, at, end, header["start"])
        return BAD_FEN if fault and fault != STALE_CASTLING else 0
    elif _VARIANT <= tag <= _RULES and at < end:
        return VARIANT if _find(_STANDARD, _STANDARD_LENGTHS, text, at, end) == len(_STANDARD) else 0
    return 0


@internal
def comment_end(text: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """Where a comment stops, or `end`; and if it was never closed, where the next game's tags begin."""
    tag = 0
    for index in range(at + 1, end):
        byte = text[index]
        if byte == ord("}"):
            return index + 1, 0
        if tag and (byte == ord("{") or index > tag + _LOOK_AHEAD):
            return index, tag
        if byte == ord("[") and not tag and _tag_name_end(text, index, end):
            tag = index
    return end, tag or end


@inlined
def _note(span: np.void, problem: int, at: int) -> None:
    if problem and (not span["problem"] or problem == VARIANT):
        span["problem"], span["problem_at"] = problem, at


@internal
def _split_one(text: np.ndarray, at: int, is_last: bool, header: np.void, span: np.void) -> int:
    """Where the game stops; or -1 if that needs more text. `begin` stays -1 if there are only comments."""
    end, seen, depth, opened, tag_end = len(text), 0, 0, 0, at
    store(load(START), header["start"])
    span["begin"] = span["moves"] = -1
    while True:
        at = skip_blanks(text, at, end)
        if at == end:
            if not is_last:
                return -1
            break
        byte, name_end = text[at], _tag_name_end(text, at, end)
        if name_end:
            tag = _find(_TAG_NAMES, _TAG_LENGTHS, text, skip_spaces(text, at + 1, end), name_end)
            is_repeat = tag != _OTHER and seen >> tag & 1 and (tag == _EVENT or count_lines(text, tag_end, at) > 1)
            if span["moves"] >= 0 or is_repeat:
                break
            span["begin"], seen = at if span["begin"] < 0 else span["begin"], seen | 1 << tag
            value = skip_spaces(text, name_end, end) + 1
            closing, tag_end = _tag_value_end(text, value, end)
            _note(span, _read_tag(tag, text, value, closing, header) if closing else OPEN_TAG, at)
            at = tag_end
        elif byte == ord("{"):
            stop, next_game = comment_end(text, at, end)
            if stop == end and not is_last:
                return -1
            if next_game:
                _note(span, OPEN_COMMENT, at)
                span["begin"], at = at if span["begin"] < 0 else span["begin"], next_game
                break
            at = stop
        elif is_line_comment(text, at):
            at = line_end(text, at, end)
        elif byte == ord("[") and span["moves"] < 0:
            span["begin"] = at if span["begin"] < 0 else span["begin"]
            _note(span, OPEN_TAG, at)
            at = tag_end = _tag_value_end(text, at + 1, end)[1]
        else:
            span["begin"] = at if span["begin"] < 0 else span["begin"]
            span["moves"] = at if span["moves"] < 0 else span["moves"]
            stop = at + 1 if ENDS_WORD[byte] else word_end(text, at, end)
            if stop == end and not is_last:
                return -1
            if byte == ord("("):
                opened, depth = opened if depth else at, depth + 1
            elif byte == ord(")"):
                _note(span, 0 if depth else BRACKETS, at)
                depth = max(depth - 1, 0)
            elif not depth and not is_letter(byte):
                score = _score_in(text, at, stop)
                if byte == ord("*") or score >= 0:
                    header["result"] = header["result"] if np.isnan(score) else score
                    span["end"] = at
                    return stop
            at = stop
    _note(span, BRACKETS if depth else 0, opened)
    _note(span, NO_MOVES if span["moves"] < 0 else 0, span["begin"])
    span["end"] = at
    return at


@kernel
def split_games(
    text: np.ndarray, line: int, is_last: bool, headers: np.ndarray, spans: np.ndarray
) -> tuple[int, int, int]:
    """Fill blank rows with the whole games in `text`. Returns their number, the bytes used and the next line."""
    games, used = 0, int64(0)
    while games < len(headers) and used < len(text):
        span = spans[games]
        stop = _split_one(text, used, is_last, headers[games], span)
        if stop < 0:
            break
        if span["begin"] >= 0:
            line += count_lines(text, used, span["begin"])
            span["line"], used, games = line, span["begin"], games + 1
        line, used = line + count_lines(text, used, stop), stop
    return games, used, line
