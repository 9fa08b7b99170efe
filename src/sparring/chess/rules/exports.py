"""One person's games, from files that may hold other people's too."""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparring.chess.rules.games import NAME_BYTES, SPEEDS, Games, as_strings, is_speed
from sparring.chess.rules.pgn import Reader
from sparring.core.errors import SparringError

UNNAMED = ("", "?", "-", "anonymous", "nn", "n.n.")
CROWD = 200  # Games with nobody in common. Fewer are more likely a club's, whose owner forgot to say who they are.
_MOST_NAMES = 100_000


def as_text(name: bytes) -> str:
    """The standard says Latin-1, and most programs write UTF-8."""
    text = name.decode(errors="surrogateescape")
    return re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), text)


def _plain(name: str) -> str:
    """Whatever its case, accents, commas and spacing."""
    letters = (c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    return " ".join("".join(letters).replace(",", " ").split())


class Filters(NamedTuple):
    since: int = 0  # As 20240131.
    speeds: Sequence[str] = ()

    @classmethod
    def parse(cls, since: str | datetime.date | None, speeds: str | Sequence[str]) -> "Filters":
        names = re.findall(r"[^\s,]+", (speeds if isinstance(speeds, str) else " ".join(speeds)).lower())
        if strays := [name for name in names if name not in SPEEDS]:
            raise SparringError(f"There is no speed {strays[0]!r}. Use {', '.join(SPEEDS)}.")
        if since is None:
            return cls(0, names)
        found = re.fullmatch(r"(\d{4})(?:[-./](\d\d?)(?:[-./](\d\d?))?)?", str(since).strip())
        year, month, day = (int(part or 0) for part in found.groups()) if found else (0, 0, 0)
        if not found or month > 12 or day > 31:
            raise SparringError(f"Write --since as 2025-03-31, 2025-03 or 2025, not {str(since)[:40]!r}.")
        return cls(year * 10_000 + month * 100 + day, names)

    def passed_by(self, headers: np.ndarray) -> np.ndarray:
        """A game must be known to pass."""
        has_speed = np.any([is_speed(headers, speed) for speed in self.speeds], axis=0) if self.speeds else True
        return (headers["date"] >= self.since) & has_speed


class Export(NamedTuple):
    games: Games  # Oldest first.
    sides: np.ndarray  # [games, 2]: where the person sat.
    name: str
    reader: Reader
    duplicates: int


def _names(headers: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Each name once, and which of them is in each seat."""
    names, seats = np.unique(as_strings(headers["players"]), return_inverse=True)
    return [as_text(name) for name in names.tolist()], seats.reshape(-1, 2)


def _seats_of(headers: np.ndarray, wanted: Sequence[str]) -> np.ndarray:
    # A file's names are cut short, so a longer one is compared as it would have been.
    forms = {_plain(form) for name in wanted for form in (name, as_text(name.encode(errors="replace")[:NAME_BYTES]))}
    names, seats = _names(headers)
    return np.array([_plain(name) in forms for name in names], bool)[seats]


def common_player(paths: Sequence[Path]) -> str | None:
    """The one who is in every game; or None if the files are a crowd's. Only tags are read, and no more than needed."""
    counts, spellings, games = Counter[str](), dict[str, str](), 0

    def count(headers: np.ndarray) -> np.ndarray:
        nonlocal games
        names, seats = _names(headers)
        plain = [_plain(name) for name in names]
        spellings.update(zip(plain, names, strict=True))
        counts.update(name for pair in seats.tolist() for name in {plain[seat] for seat in pair} if name not in UNNAMED)
        games += len(headers)
        return np.zeros(len(headers), bool)

    for _ in Reader(paths, count):
        if games >= CROWD and max(counts.values(), default=0) < games / 2:
            return None
    if len(everywhere := [name for name, seen in counts.items() if seen == games]) == 1:
        return spellings[everywhere[0]]
    likeliest = ", ".join(f"{spellings[name]} ({seen})" for name, seen in counts.most_common(4)) or "unnamed"
    raise SparringError(f"Say whose games to review, with --player. In these {games:,}, the players are {likeliest}.")


def read_export(
    paths: Sequence[Path], names: Sequence[str], filters: Filters, on_games: Callable[[int], None]
) -> Export:
    seen, theirs = Counter[str](), 0

    def wanted(headers: np.ndarray) -> np.ndarray:
        nonlocal theirs
        is_theirs = _seats_of(headers, names).any(1)
        theirs += int(is_theirs.sum())
        if not theirs and len(seen) < _MOST_NAMES:
            listed, seats = _names(headers)
            seen.update(dict(zip(listed, np.bincount(seats.ravel()).tolist(), strict=True)))
        return is_theirs & filters.passed_by(headers)

    reader, parts = Reader(paths, wanted), []
    for batch in reader:
        parts += [batch] if len(batch) else []
        on_games(reader.games)
    if not theirs:
        others = ", ".join(name for name, _ in seen.most_common(4))
        raise SparringError(
            f"{' or '.join(map(repr, names))} is in none of the games. The commonest names are: {others}."
        )
    found = Games.joined(parts)
    if not len(games := found.distinct()):
        cause = "pass the filters, which need a date or a time control" if any(filters) else "have moves"
        raise SparringError(f"None of the {theirs:,} games of {names[0]} {cause}.")
    # Sites list the newest game first or last, and give several games one date.
    dates = games.headers["date"]
    order = np.arange(len(games))[:: -1 if dates[0] > dates[-1] else 1]
    games = games.take(order[np.argsort(dates[order], kind="stable")])
    sides = _seats_of(games.headers, names)
    name = as_text(as_strings(games.headers["players"])[sides][-1])
    return Export(games, sides, name, reader, int((found.headers["plies"] > 0).sum()) - len(games))
