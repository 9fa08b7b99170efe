"""Moves as UCI text, and a game from a FEN and such moves."""

from collections.abc import Sequence

import numpy as np

from sparring.chess.rules.board import START
from sparring.chess.rules.fen import parse_fen
from sparring.chess.rules.games import MOST_PLIES, Games
from sparring.chess.rules.positions import positions_at
from sparring.core.errors import SparringError

_SQUARES = [file + rank for rank in "12345678" for file in "abcdefgh"]
_PROMOTIONS = ["", *"nbrq"]


def as_uci(move: int, is_black: int) -> str:
    flip = 56 * bool(is_black)
    return _SQUARES[move & 63 ^ flip] + _SQUARES[move >> 6 & 63 ^ flip] + _PROMOTIONS[move >> 12]


def legal_after(games: Games, game: int, ply: int) -> dict[str, int]:
    where = np.array([game]), np.array([ply])
    is_black = games.colour(*where)[0]
    return {as_uci(move, is_black): move for move in positions_at(games, *where).moves.tolist()}


def _played(start: np.ndarray, is_black: bool, moves: Sequence[str]) -> Games:
    games = Games.empty(1, len(moves) + 1)
    games.headers["start"], games.headers["black_first"], games.headers["plies"] = start, is_black, len(moves) + 1
    for ply, text in enumerate(moves):
        legal = legal_after(games, 0, ply)
        if text.lower() not in legal:
            choices = " ".join(sorted(legal)) or "none"
            raise SparringError(
                f"Move {ply + 1}, {text[:20]!r}, is not legal. In UCI notation the moves are: {choices}."
            )
        games.moves[ply] = legal[text.lower()]
    return games


def game_from(fen: str, moves: Sequence[str]) -> Games:
    """One game, whose last ply is still to be chosen.

    The moves are played from the FEN, unless they are the whole game that led to it.
    """
    if len(moves) > MOST_PLIES:
        raise SparringError(f"There are over {MOST_PLIES:,} moves.")
    board, is_black = (START, False) if fen.strip() == "startpos" else parse_fen(fen)
    try:
        whole = _played(START, False, moves)
    except SparringError:
        return _played(board, is_black, moves)
    reached = positions_at(whole, np.array([0]), np.array([len(moves)]))
    # Some programs leave the en passant square out of a FEN, so only the pieces are compared.
    if len(moves) % 2 == is_black and np.array_equal(reached.boards[reached.now[0], :-1], board[:-1]):
        return whole
    return _played(board, is_black, moves)
