"""An opponent who plays like people of a rating: it draws each move from the human model.

The model sees neither repetitions nor far enough to mate, and in the first moves it often misses a free piece.
People see those things, so a small search adjusts the model's chances there.
"""

from typing import NamedTuple

import chess
import numpy as np

from sparring.chess.boards import as_move, positions_of
from sparring.chess.material import lead_of, pieces_worth
from sparring.chess.model.conditions import at_leisure
from sparring.chess.model.model import HumanModel, Prediction
from sparring.chess.rules.lookahead import MATE, move_values
from sparring.chess.rules.positions import Positions

_TEMPERATURES = {1100: 1.06, 1500: 1.0, 1900: 0.94}  # By rating, so that it errs as often as people do.
_BOOK_PLIES, _WINNING = 12, 0.75
_WON_LEAD, _MOST_DEFENDERS = 4, 3  # In pawns.
_THROWN = 250  # Centipawns.


class Opinion(NamedTuple):
    moves: list[chess.Move]
    chances: np.ndarray


class Partner:
    def __init__(self, model: HumanModel, rating: float) -> None:
        self.model, self.rating = model, rating

    def predict(self, positions: Positions) -> Prediction:
        """Always as in a rapid game, so that the clock never changes its strength."""
        return self.model.predict(positions, at_leisure(self.rating, len(positions.now)))

    def consider(self, board: chess.Board) -> Opinion:
        """The board must be one that could arise in a game, and have a legal move."""
        positions = positions_of([board])
        found, moves = self.predict(positions), [as_move(move, board.turn) for move in positions.moves.tolist()]
        temperature = np.interp(self.rating, list(_TEMPERATURES), list(_TEMPERATURES.values()))
        chances = _shares(np.exp(found.log_chances / temperature))
        if found.standing[0] > _WINNING or _is_won_ending(board):
            chances = _shares(chances * np.where([_repeats(board, move) for move in moves], 1e-6, 1))
        if _is_won_ending(board):
            chances = self._finishing(board, positions, moves, chances)
        elif len(board.move_stack) < _BOOK_PLIES:
            chances = self._taking_gifts(board, positions, chances)
        return Opinion(moves, chances)

    def _taking_gifts(self, board: chess.Board, positions: Positions, chances: np.ndarray) -> np.ndarray:
        values = move_values(positions.boards[positions.now[0]], positions.moves, 2)
        if values.max() < 100 * lead_of(board, board.turn) + _THROWN:
            return chances
        noticed = np.interp(self.rating, (800, 1900), (0.5, 0.95))
        return (1 - noticed) * chances + noticed * _shares(chances * (values > values.max() - _THROWN))

    def _finishing(
        self, board: chess.Board, positions: Positions, moves: list[chess.Move], chances: np.ndarray
    ) -> np.ndarray:
        """Its own idea, unless that throws the win away; or, the more the longer it has dithered, the method."""
        defenders = chess.popcount(board.occupied_co[not board.turn])
        plies = 6 if defenders == 1 and len(moves) <= 36 else 4
        values = move_values(positions.boards[positions.now[0]], positions.moves, plies, mopping_up=True)
        keeps = values > min(values.max(), 100 * lead_of(board, board.turn)) - _THROWN
        fresh = keeps & ~np.array([_repeats(board, move) for move in moves])
        best = values.max() if values.max() > MATE // 2 or not fresh.any() else values[fresh].max()
        method = (values == best) & (fresh if (fresh & (values == best)).any() else keeps)
        knows = min(1.0, np.interp(self.rating, (800, 1500, 1900), (0, 0.4, 0.7)) + board.halfmove_clock / 50)
        careless = np.interp(self.rating, (800, 1500, 1900), (0.8, 0.1, 0.02))
        own = careless * chances + (1 - careless) * _shares(chances * keeps)
        return (1 - knows) * own + knows * _shares(chances * method)


def _shares(odds: np.ndarray) -> np.ndarray:
    return odds / odds.sum() if odds.sum() > 0 else np.full(len(odds), 1 / len(odds))


def _is_won_ending(board: chess.Board) -> bool:
    return lead_of(board, board.turn) >= _WON_LEAD and pieces_worth(board, not board.turn) <= _MOST_DEFENDERS


def _repeats(board: chess.Board, move: chess.Move) -> bool:
    if board.halfmove_clock < 3 or board.is_zeroing(move):
        return False
    board.push(move)
    is_repeat = board.is_repetition(2)
    board.pop()
    return is_repeat
