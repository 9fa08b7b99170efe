"""Many games as a few arrays."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparring.chess.rules.board import FIELDS

MOST_PLIES = 4096
NAME_BYTES = 48
EVAL_CAP = 1000  # Centipawns. A forced mate counts as this.
# Pairs are White's, then Black's. NaN is unknown.
HEADER = np.dtype(
    [
        ("start", np.int64, FIELDS),
        ("plies", np.int64),
        ("ratings", np.float32, 2),
        ("base", np.float32),  # Seconds, as is the increment.
        ("increment", np.float32),
        ("result", np.float32),  # White's score.
        ("date", np.int32),  # As 20240131, with zeros for what is unknown.
        ("players", np.uint8, (2, NAME_BYTES)),
        ("site", np.uint8, NAME_BYTES),
        ("black_first", np.bool_),
        ("has_bot", np.bool_),
        ("is_lichess", np.bool_),
    ],
    align=True,
)


def as_strings(padded: np.ndarray) -> np.ndarray:
    """Names as bytes, in the encoding of the file that they came from."""
    return np.ascontiguousarray(padded).view(f"S{NAME_BYTES}")[..., 0]


SPEEDS = {"bullet": (0, 180), "blitz": (180, 480), "rapid": (480, 1500), "classical": (1500, np.inf)}


def is_speed(headers: np.ndarray, speed: str) -> np.ndarray:
    """Lichess's rule, which expects 40 moves. Ultrabullet counts as bullet."""
    seconds = headers["base"] + 40 * headers["increment"]
    return (SPEEDS[speed][0] <= seconds) & (seconds < SPEEDS[speed][1])


def is_bullet(headers: np.ndarray) -> np.ndarray:
    return is_speed(headers, "bullet")


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The numbers of several ranges, end to end."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


@dataclass(frozen=True)
class Games:
    """The plies of all games lie end to end. An index into them also stands for the position before that ply."""

    headers: np.ndarray
    moves: np.ndarray  # uint16
    evals: np.ndarray  # float16: White's centipawns after the move, within ±EVAL_CAP; or NaN.
    clocks: np.ndarray  # float32: the mover's seconds after the move; or NaN.

    def __len__(self) -> int:
        return len(self.headers)

    @functools.cached_property
    def first(self) -> np.ndarray:
        """The index of each game's first ply."""
        return np.cumsum(self.headers["plies"]) - self.headers["plies"]

    def locate(self, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The game of each ply, and how many plies it had before."""
        game = np.searchsorted(self.first, index, side="right") - 1
        return game, index - self.first[game]

    def colour(self, game: np.ndarray, ply: np.ndarray) -> np.ndarray:
        """0 where White is to move, and 1 where Black is."""
        return (ply + self.headers["black_first"][game]) % 2

    def clock_before(self, game: np.ndarray, ply: np.ndarray) -> np.ndarray:
        """The mover's seconds. The clock after the move would tell how long it took."""
        return np.where(ply >= 2, self.clocks[np.maximum(self.first[game] + ply - 2, 0)], np.nan)

    def take(self, chosen: np.ndarray) -> "Games":
        plies = ranges(self.first[chosen], self.headers["plies"][chosen])
        return Games(self.headers[chosen], self.moves[plies], self.evals[plies], self.clocks[plies])

    def distinct(self) -> "Games":
        """One copy of each game that has moves: the one with the most evaluations and clocks."""
        players, found = np.char.lower(as_strings(self.headers["players"])), dict[int, int]()
        notes = np.append(0, np.cumsum(2 * ~np.isnan(self.evals) + ~np.isnan(self.clocks), dtype=np.int32))
        ends = self.first + self.headers["plies"]
        for game in np.argsort(notes[self.first] - notes[ends], kind="stable").tolist():
            if moves := self.moves[self.first[game] : ends[game]].tobytes():
                found.setdefault(hash(moves + players[game].tobytes()), game)
        return self.take(np.array(sorted(found.values()), np.int64))

    def plies_of(self, sides: np.ndarray) -> np.ndarray:
        """The index of every move made by these sides [games, 2]."""
        plies = self.headers["plies"]
        starts_odd = (self.first + self.headers["black_first"]) % 2 == 1
        by_parity = np.where(starts_odd[:, None], sides[:, ::-1], sides)
        chosen = np.repeat(by_parity[:, 0], plies)
        chosen[1::2] = np.repeat(by_parity[:, 1], plies)[1::2]
        return np.flatnonzero(chosen)

    @classmethod
    def empty(cls, games: int = 0, plies: int = 0) -> "Games":
        unknown = (np.full(plies, np.nan, kind) for kind in (np.float16, np.float32))
        headers = np.zeros(games, HEADER)
        for field in ("ratings", "base", "increment", "result"):
            headers[field] = np.nan
        return cls(headers, np.zeros(plies, np.uint16), *unknown)

    @classmethod
    def joined(cls, parts: Sequence["Games"]) -> "Games":
        columns = zip(*((p.headers, p.moves, p.evals, p.clocks) for p in [cls.empty(), *parts]), strict=True)
        return cls(*(np.concatenate(column, dtype=column[0].dtype) for column in columns))
