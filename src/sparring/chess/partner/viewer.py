"""A game of chess that a person plays on the page."""

from collections.abc import Callable
from pathlib import Path

import chess
import chess.svg
import numpy as np

from sparring.agents.policy import Choices, Policy, Turn
from sparring.chess.boards import as_move, positions_of
from sparring.chess.game import Chess
from sparring.chess.model.agent import ChessAgent
from sparring.chess.partner.player import Partner
from sparring.chess.transcripts import board_after
from sparring.play.contest import Pairing
from sparring.web.play_sessions import Reply, Request, TurnSession


class _Partnering(Policy):
    def __init__(self, agent: ChessAgent, board: Callable[[], chess.Board]) -> None:
        self._partner, self._board = Partner(agent.model, agent.rating), board

    def act(self, turn: Turn, rows: np.ndarray, out: Choices) -> None:
        so_far = self._partner.consider(self._board()).chances.cumsum()
        out.action[rows, 0] = np.searchsorted(so_far[:-1], turn.uniform[rows, 0], "right")


class ChessSession(TurnSession):
    page = Path(__file__).with_name("static") / "chess.html"

    def __init__(self, game: Chess, pairing: Pairing, is_watched: bool, random: np.random.Generator) -> None:
        if isinstance(agent := pairing.opponent.policy, ChessAgent):
            pairing = pairing._replace(opponent=pairing.opponent._replace(policy=_Partnering(agent, self._board)))
        super().__init__(game, pairing, is_watched, random)

    def _board(self) -> chess.Board:
        return board_after(self.matches.moves(0)[:, 0].tolist())

    def scene(self) -> Reply:
        return super().scene() | {
            "images": {name: chess.svg.piece(chess.Piece.from_symbol(name)) for name in "PNBRQKpnbrqk"}
        }

    def advance(self, request: Request) -> Reply:
        reply, board = super().advance(request), self._board()
        legal = positions_of([board]).moves.tolist() if reply["moves"] else []
        return {
            "pieces": {chess.square_name(square): piece.symbol() for square, piece in board.piece_map().items()},
            "moves": [as_move(move, board.turn).uci() for move in legal],  # An action is a place in this list.
            "last": board.peek().uci() if board.move_stack else "",
            "check": chess.square_name(board.king(board.turn) or 0) if board.is_check() else "",
            "text": chess.Board().variation_san(board.move_stack),
            "payoff": reply["payoff"],
        }
