"""The sparring partner's move and its rivals, as lines for a chess GUI."""

import chess
import numpy as np

from sparring.chess.boards import as_move, positions_of
from sparring.chess.line import Line
from sparring.chess.model.agent import ChessAgent
from sparring.chess.partner.player import Partner
from sparring.chess.rules.blunders import centipawns_of

_WARM_UPS = (chess.STARTING_FEN, "8/8/8/3k4/8/8/8/KQ6 w - - 0 1")


class Analyst:
    def __init__(self, agent: ChessAgent) -> None:
        """It compiles all that it will need now, rather than on the clock."""
        self.agent = agent
        for board in map(chess.Board, _WARM_UPS):
            self.lines(board, list(board.legal_moves), None, 2, np.random.default_rng(0))

    def lines(
        self,
        board: chess.Board,
        allowed: list[chess.Move],
        rating: float | None,
        count: int,
        random: np.random.Generator,
    ) -> tuple[list[Line], np.ndarray]:
        """First the move that it has drawn, then the likeliest others; and the chances of all that were allowed."""
        partner = Partner(self.agent.model, rating or self.agent.rating)
        moves, chances = partner.consider(board)
        chances = (chances + 1e-12) * [move in allowed for move in moves]
        chances /= chances.sum()
        drawn = int(random.choice(len(moves), p=chances))
        others = [index for index in np.argsort(-chances).tolist() if index != drawn and chances[index]]
        return [_line(partner, board, moves[index]) for index in [drawn, *others][:count]], chances


def _line(partner: Partner, board: chess.Board, move: chess.Move) -> Line:
    after = board.copy()
    after.push(move)
    if after.is_checkmate():
        return Line([move], "mate 1", [1000, 0, 0])
    if after.is_game_over():
        return Line([move], "cp 0", [0, 1000, 0])
    positions = positions_of([after])
    found = partner.predict(positions)
    win, draw = np.rint(1000 * found.outcome[0, :2]).astype(int).tolist()  # The opponent's loss is our win.
    reply = as_move(int(positions.moves[found.log_chances.argmax()]), after.turn)
    draw = min(draw, 1000 - win)
    return Line([move, reply], f"cp {-round(centipawns_of(found.standing[0]))}", [win, draw, 1000 - win - draw])
