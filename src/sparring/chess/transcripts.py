"""Games and positions written as PGN."""

import datetime
from collections.abc import Iterable

import chess
import chess.pgn

from sparring.chess.boards import as_move


def tag(text: str) -> str:
    """python-chess escapes quotes, but refuses line breaks."""
    return "".join(c if c.isprintable() else " " for c in text)


def board_after(moves: Iterable[int]) -> chess.Board:
    board = chess.Board()
    for move in moves:
        board.push(as_move(move, board.turn))
    return board


def transcript(players: tuple[str, str], moves: Iterable[int], payoff: float | None) -> str:
    """With no payoff the game is unfinished."""
    game = chess.pgn.Game.from_board(board_after(moves))
    game.headers.update(Event="sparring", Date=f"{datetime.date.today():%Y.%m.%d}")
    game.headers.update(White=tag(players[0]), Black=tag(players[1]))
    game.headers["Result"] = {1.0: "1-0", 0.0: "0-1", 0.5: "1/2-1/2", None: "*"}[payoff]
    return f"{game}\n\n"
