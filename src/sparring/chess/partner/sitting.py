"""A game of chess that a person plays on the page."""

from collections.abc import Callable

import chess
import numpy as np

from sparring.agents.policy import Choices, Policy, Turn
from sparring.chess.boards import as_move, positions_of
from sparring.chess.model.agent import ChessAgent
from sparring.chess.partner.player import Partner
from sparring.chess.rules.game import Chess
from sparring.chess.transcripts import board_after
from sparring.play.contest import Fixture
from sparring.web.sittings import Reply, Request, TurnSitting


class _Partnering(Policy):
    def __init__(self, agent: ChessAgent, board: Callable[[], chess.Board]) -> None:
        self._partner, self._board = Partner(agent.model, agent.rating), board

    def act(self, turn: Turn, rows: np.ndarray, out: Choices) -> None:
        so_far = self._partner.consider(self._board()).chances.cumsum()
        out.action[rows, 0] = np.searchsorted(so_far[:-1], turn.luck[rows, 0], "right")


class ChessSitting(TurnSitting):
    page = "chess.html"

    def __init__(self, game: Chess, fixture: Fixture, random: np.random.Generator) -> None:
        if isinstance(agent := fixture.opponent.policy, ChessAgent):
            fixture = fixture._replace(opponent=fixture.opponent._replace(policy=_Partnering(agent, self._board)))
        super().__init__(game, fixture, random)

    def _board(self) -> chess.Board:
        return board_after(self._table.matches.moves(0)[:, 0].tolist())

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
