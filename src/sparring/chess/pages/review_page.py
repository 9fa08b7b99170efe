"""The report of `chess review`: one page that needs no network and has no scripts."""

import re
from typing import Any

import chess
import chess.pgn
import chess.svg
from markupsafe import Markup

from sparring.web.pages import templates_of

_PLAYED, _BETTER = "#d55e00cc", "#0072b2cc"
_BOARD = {"square light": "#eeeeea", "square dark": "#aab4ba", "margin": "#555555"}
_BOARD |= {"square light lastmove": "#eeeeb0", "square dark lastmove": "#bcc48c"}
_LICHESS_GAME = re.compile(r"https://lichess\.org/\w{8}")


def _board(position: dict[str, Any]) -> Markup:
    board, last = chess.Board(position["fen"]), position["last_move"]
    moves = ((chess.Move.from_uci(position[key]), colour) for key, colour in (("move", _PLAYED), ("better", _BETTER)))
    arrows = [chess.pgn.Arrow(move.from_square, move.to_square, color=colour) for move, colour in moves]
    drawn = chess.svg.board(
        board, orientation=board.turn, arrows=arrows, colors=_BOARD, lastmove=last and chess.Move.from_uci(last)
    )
    return Markup(re.sub(r' xmlns(:xlink)?="[^"]*"|<desc>.*?</desc>', "", drawn, flags=re.DOTALL))


def _link(position: dict[str, Any]) -> str | None:
    return f"{position['site']}#{position['ply']}" if _LICHESS_GAME.fullmatch(position["site"]) else None


def render_review(review: dict[str, Any]) -> str:
    return (
        templates_of("sparring.chess.pages").get_template("review.html").render(review=review, board=_board, link=_link)
    )
