"""Positions from games, each with its legal moves and the boards that led to it."""

from typing import NamedTuple

import numpy as np
from numba import int64

from sparring.chess.rules.board import FIELDS, Board, load, play, store, turned
from sparring.chess.rules.games import Games
from sparring.chess.rules.moves import EVERYWHERE, MOST_MOVES, legal_moves
from sparring.core.jit import inlined, kernel

REMEMBERED = 16  # Plies.
_FLIP_MOVE = 56 | 56 << 6
_AT_ONCE = 4096


class Positions(NamedTuple):
    boards: np.ndarray  # Runs of consecutive boards. Positions of one game share them.
    arrivals: np.ndarray  # The move that led to each board.
    now: np.ndarray  # Each position's row in those two.
    known: np.ndarray  # How many plies of its past each position may use.
    starts: np.ndarray  # Where each position's moves begin, and at last their total.
    moves: np.ndarray

    @classmethod
    def blank(cls, count: int) -> "Positions":
        rows = count * (REMEMBERED + 2)
        return cls(
            boards=np.empty((rows, FIELDS), np.int64),
            arrivals=np.empty(rows, np.uint16),
            now=np.empty(count, np.int64),
            known=np.empty(count, np.int64),
            starts=np.empty(count + 1, np.int64),
            moves=np.empty(count * MOST_MOVES, np.uint16),
        )

    @property
    def owners(self) -> np.ndarray:
        """The position of each move."""
        return np.repeat(np.arange(len(self.now)), np.diff(self.starts))

    def find(self, moves: np.ndarray) -> np.ndarray:
        """Where one legal move of each position is listed."""
        return np.flatnonzero(self.moves == np.repeat(moves, np.diff(self.starts)))


@inlined
def board_before(positions: Positions, index: int, plies: int) -> Board:
    """As the present mover sees it. The oldest known board stands in for those before it."""
    plies = min(plies, positions.known[index], REMEMBERED)
    board = load(positions.boards[positions.now[index] - plies])
    return turned(board) if plies & 1 else board


@inlined
def move_before(positions: Positions, index: int, plies: int) -> int:
    """As the present mover sees it: 1 is the opponent's last move. 0 if it is not known."""
    if plies > min(positions.known[index], REMEMBERED):
        return 0
    return int64(positions.arrivals[positions.now[index] - plies + 1]) ^ _FLIP_MOVE * (plies & 1)


@kernel
def _replay(
    games: tuple[np.ndarray, ...], plies: np.ndarray, played: np.ndarray, out: Positions, legal: np.ndarray
) -> None:
    numbers, starts, firsts = games
    board, at, rows = load(starts[0]), 0, 0
    out.starts[0] = 0
    for index in range(len(plies)):
        target, same_game = plies[index], index > 0 and numbers[index] == numbers[index - 1]
        if not same_game or target < at:
            board, at = load(starts[index]), 0
            store(board, out.boards[rows])
            rows += 1
        while at < target:
            move, at = int64(played[firsts[index] + at]), at + 1
            board = play(board, move)
            if target - at <= REMEMBERED:
                store(board, out.boards[rows])
                out.arrivals[rows], rows = move, rows + 1
        found, begin = legal_moves(board, int64(EVERYWHERE), legal), out.starts[index]
        for number in range(found):
            out.moves[begin + number] = legal[number]
        out.now[index], out.starts[index + 1] = rows - 1, begin + found


def positions_at(games: Games, game: np.ndarray, ply: np.ndarray) -> Positions:
    """The positions after `ply` plies of each `game`. There must be at least one."""
    out = Positions.blank(len(game))._replace(known=ply.astype(np.int64))
    _replay(
        (game, games.headers["start"][game], games.first[game]),
        out.known,
        games.moves,
        out,
        np.empty(MOST_MOVES, np.int64),
    )
    return out._replace(moves=out.moves[: out.starts[-1]])


def digests_of(positions: Positions) -> np.ndarray:
    """A 64-bit digest of each board. A position and its twin with colours reversed count as one."""
    digests = np.zeros(len(positions.now), np.uint64)
    for field in positions.boards[positions.now].view(np.uint64).T:
        for _ in range(2):
            digests = (digests ^ digests >> np.uint64(32) ^ field) * np.uint64(0x9E3779B97F4A7C15)
    return digests


def board_digests(games: Games, plies: np.ndarray) -> np.ndarray:
    """Of the board before each ply."""
    parts = (plies[start : start + _AT_ONCE] for start in range(0, len(plies), _AT_ONCE))
    return np.concatenate([np.zeros(0, np.uint64), *(digests_of(positions_at(games, *games.locate(p))) for p in parts)])
