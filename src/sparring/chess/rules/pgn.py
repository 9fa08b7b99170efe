"""Read PGN files into batches of games, or into an even sample, in memory that does not grow with the files."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path

import numpy as np

from sparring.chess.rules.games import Games
from sparring.chess.rules.moves import MOST_MOVES
from sparring.chess.rules.pgn_files import DamagedFileError, find_pgn_files, stream
from sparring.chess.rules.pgn_moves import read_moves
from sparring.chess.rules.pgn_split import PROBLEMS, SPAN, UNREADABLE, split_games
from sparring.core.errors import SparringError

MOST_GAME_BYTES = 1 << 24
_BATCH_BYTES, _BATCH_GAMES = 1 << 21, 4096
_EXAMPLES = 20
_FIRST_TAG = b'[Event "'
# Given games' headers, says which of them are worth reading.
Wanted = Callable[[np.ndarray], np.ndarray]
STRATA, UNWANTED = 64, -1


def _lines_in(text: bytes | bytearray) -> int:
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")


class Reader:
    """Iterate for batches of sound games. The others are counted, and the first few are described."""

    def __init__(self, paths: Sequence[Path], wanted: Wanted | None = None) -> None:
        self._files, self._wanted = find_pgn_files(paths), wanted
        self.games = 0  # Read or passed over as unwanted.
        self.skipped: Counter[str] = Counter()
        self.examples: list[dict[str, str | int]] = []

    def __iter__(self) -> Iterator[Games]:
        for path in self._files:
            yield from self._read(path)
        if not self.games:
            cause = "{file}, line {line}, has {reason}".format(**self.examples[0]) if self.examples else "it is empty"
            raise SparringError(f"No game could be read from {', '.join(map(str, self._files[:3]))}: {cause}.")

    def _skip(self, path: Path, line: int, reason: str, quoted: str = "") -> None:
        self.skipped[reason] += 1
        if len(self.examples) < _EXAMPLES:
            self.examples.append({"file": str(path), "line": line, "reason": reason + (quoted and f": {quoted!r}")})

    def _read(self, path: Path) -> Iterator[Games]:
        text, line, enough, is_lost = bytearray(), 1, _BATCH_BYTES, False
        try:
            for piece in stream(path):
                text += piece
                if is_lost:
                    found = text.find(_FIRST_TAG, 1)
                    is_lost, passed = (
                        found < 0,
                        text[: -len(_FIRST_TAG)].removesuffix(b"\r") if found < 0 else text[:found],
                    )
                    line += _lines_in(passed)
                    del text[: len(passed)]
                elif len(text) >= enough:
                    line = yield from self._take_games(path, text, line, is_last=False)
                    if is_lost := len(text) > MOST_GAME_BYTES:
                        blank = len(text) - len(text.lstrip())
                        self._skip(path, line + _lines_in(text[:blank]), f"a game of over {MOST_GAME_BYTES >> 20} MB")
                        line += _lines_in(text[:blank])
                        del text[:blank]
                    enough = _BATCH_BYTES + (0 if is_lost else len(text))
        except DamagedFileError as error:
            line = yield from self._take_games(path, text, line, is_last=False)
            self._skip(path, line + _lines_in(text), str(error))
        else:
            yield from self._take_games(path, bytearray() if is_lost else text, line, is_last=True)

    def _take_games(self, path: Path, text: bytearray, line: int, *, is_last: bool) -> Generator[Games, None, int]:
        """Remove the whole games from `text`, and return the line at which the rest begins."""
        while True:
            headers, spans = Games.empty(_BATCH_GAMES).headers, np.zeros(_BATCH_GAMES, SPAN)
            count, used, line = split_games(np.frombuffer(text, np.uint8), line, is_last, headers, spans)
            if count:
                yield self._parse(path, text, headers[:count], spans[:count])
            del text[:used]
            if count < _BATCH_GAMES:
                return line

    def _parse(self, path: Path, text: bytearray, headers: np.ndarray, spans: np.ndarray) -> Games:
        self.games += len(headers)
        if self._wanted:
            kept = spans["problem"] != 0
            kept[~kept] = self._wanted(headers[~kept])
            headers, spans = headers[kept], spans[kept]
        room = int((spans["end"] - spans["begin"]).sum()) // 2 + 1  # A move takes two bytes or more.
        moves, evals, clocks = out = tuple(np.empty(room, kind) for kind in (np.uint16, np.float32, np.float32))
        plies = read_moves(np.frombuffer(text, np.uint8), headers, spans, out, np.empty(MOST_MOVES, np.int64))
        for begin, _, _, line, problem, at in spans[spans["problem"] != 0].tolist():
            self.games -= 1
            shown = text[at : at + 60].splitlines()[0]
            shown = shown.split()[0] if problem >= UNREADABLE else shown
            self._skip(path, line + _lines_in(text[begin:at]), PROBLEMS[problem], shown.decode(errors="replace"))
        sound = headers[spans["problem"] == 0]
        return Games(sound, moves[:plies].copy(), evals[:plies].astype(np.float16), clocks[:plies].copy())


def sample_games(
    paths: Sequence[Path],
    most: int,
    stratum_of: Callable[[np.ndarray], np.ndarray],
    random: np.random.Generator,
    on_games: Callable[[int], None],
) -> tuple[Games, Reader]:
    """Of each stratum, the `most` games that draw the lowest lots. A game that cannot be among them is never parsed.

    `stratum_of` gives each header a number below STRATA, or UNWANTED. `on_games` is told how many have been read.
    """
    bars = np.append(np.ones(STRATA), 0)
    reader = Reader(paths, lambda headers: random.random(len(headers)) < bars[stratum_of(headers)])
    parts: list[tuple[Games, np.ndarray]] = []

    def thin() -> None:
        strata = [stratum_of(games.headers) for games, _ in parts]
        every, lots = np.concatenate([[], *strata]).astype(int), np.concatenate([[], *(lots for _, lots in parts)])
        for stratum in np.flatnonzero(np.bincount(every) > most):
            bars[stratum] = np.partition(lots[every == stratum], most)[most]
        for number, (games, drawn) in enumerate(parts):
            kept = drawn < bars[strata[number]]
            parts[number] = games.take(kept), drawn[kept]
        parts[:] = [part for part in parts if len(part[1])]

    held = np.zeros(STRATA, np.int64)
    for batch in reader:
        strata = stratum_of(batch.headers)
        if len(batch):
            parts.append((batch, bars[strata] * random.random(len(batch))))
        held += np.bincount(strata, minlength=STRATA)
        if held.max() > 1.25 * most:
            thin()
            held = np.minimum(held, most)
        on_games(reader.games)
    thin()
    return Games.joined([games for games, _ in parts]), reader
