"""Positions and moves as Leela Chess Zero's classical networks, Maia-1 among them, number them."""

import numpy as np
from numba import int64

from sparring.chess.rules.bits import KING, PAWN, has
from sparring.chess.rules.board import FIELDS, load, pieces, play, squares_of, store, turned, victim_of
from sparring.chess.rules.games import MOST_PLIES, Games
from sparring.chess.rules.positions import Positions
from sparring.core.jit import kernel

PLANES, _BOARDS, _PER_BOARD = 112, 8, 13
_CASTLING, _BLACK, _QUIET_PLIES, _ONES = 104, 108, 109, 111
_LINES = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
_JUMPS = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]
_STEPS = [(right * far, forward * far) for right, forward in _LINES for far in range(1, 8)] + _JUMPS
_PLANE_OF_STEP = np.zeros((15, 15), np.int64)
_PLANE_OF_STEP[tuple(zip(*_STEPS, strict=True))] = np.arange(len(_STEPS))
_PLANE_OF_PROMOTION = np.array([0, 0, 65, 64, 66])


@kernel
def _fill(
    starts: np.ndarray, firsts: np.ndarray, plies: np.ndarray, played: np.ndarray, line: np.ndarray, out: np.ndarray
) -> None:
    """Each plane as a set of squares; for the count of quiet plies, the number."""
    for index, ply in enumerate(plies):
        board, planes, quiet = load(starts[index]), out[index], 0
        store(board, line[0])
        for at in range(ply):
            move = int64(played[firsts[index] + at])
            quiet = 0 if has(board.pawns, squares_of(move)[0]) or victim_of(board, move) <= KING else quiet + 1
            board = play(board, move)
            store(board, line[at + 1])
        for age in range(min(_BOARDS, ply + 1)):
            earlier = load(line[ply - age])
            for before in range(ply - age - 2, -1, -2):
                planes[_PER_BOARD * age + 12] |= -int64(load(line[before]) == earlier)
            earlier = turned(earlier) if age & 1 else earlier
            for piece in range(PAWN, KING + 1):
                planes[_PER_BOARD * age + piece] = pieces(earlier, piece) & earlier.us
                planes[_PER_BOARD * age + 6 + piece] = pieces(earlier, piece) & earlier.them
        for number, rook in enumerate((0, 7, 56, 63)):
            planes[_CASTLING + number] = -has(board.rights, rook)
        planes[_QUIET_PLIES], planes[_ONES] = quiet, -1


def input_planes(games: Games, game: np.ndarray, ply: np.ndarray) -> np.ndarray:
    sets, line = np.zeros((len(game), PLANES), np.int64), np.empty((MOST_PLIES + 1, FIELDS), np.int64)
    _fill(games.headers["start"][game], games.first[game], ply, games.moves, line, sets)
    planes = np.unpackbits(sets.astype("<i8").view(np.uint8), bitorder="little").reshape(-1, PLANES, 8, 8)
    planes = planes.astype(np.float32)
    planes[:, _BLACK], planes[:, _QUIET_PLIES] = (
        games.colour(game, ply)[:, None, None],
        sets[:, _QUIET_PLIES, None, None],
    )
    return planes


def policy_indices(positions: Positions) -> np.ndarray:
    """Of each legal move. Castling is the king taking its rook, and promotion to a knight is the plain move."""
    moves, kings = positions.moves.astype(np.int64), positions.boards[positions.now, 6][positions.owners]
    origin, to, promotion = moves & 63, moves >> 6 & 63, moves >> 12
    castles = (origin == 4) & (kings >> 4 & 1 == 1)
    to = np.where(castles & (to == 6), 7, np.where(castles & (to == 2), 0, to))
    right, forward = (to & 7) - (origin & 7), (to >> 3) - (origin >> 3)
    plane = np.where(promotion > 1, _PLANE_OF_PROMOTION[promotion] + 3 * (right + 1), _PLANE_OF_STEP[right, forward])
    return 64 * plane + origin
