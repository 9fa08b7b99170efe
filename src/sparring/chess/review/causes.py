"""Why a move was a mistake, as far as a short search can tell."""

from typing import NamedTuple

import chess
import numpy as np

from sparring.chess.boards import as_move, own_board, own_move
from sparring.chess.material import WORTH, lead_of, pieces_worth
from sparring.chess.rules.lookahead import MATE, move_values

# The title of each lesson, and its advice.
CAUSES = {
    "hanging_piece": ("Hanging pieces", "Before you move, ask of each piece: what can take it, and who takes back?"),
    "missed_capture": ("Missed captures", "After each move of theirs, ask what it has left unguarded."),
    "missed_fork": ("Missed forks", "Look for two targets, the king or unguarded pieces, and a square that hits both."),
    "allowed_fork": ("Allowed forks", "Check their knight jumps and checks against your king and unguarded pieces."),
    "back_rank": ("The back rank", "A king behind unmoved pawns needs a guard on its rank, or a square to flee to."),
    "allowed_mate": ("Allowed mates", "Go through every check that they will have, and your answer to it."),
    "missed_mate": ("Missed mates", "When their king has few squares, try every check first."),
    "bad_trade": ("Bad trades", "Before you capture, count the whole exchange, and compare the pieces that remain."),
    "tactic": ("Other tactics", "Material fell by force. Work through both sides' checks, captures and threats."),
    "endgame": ("Endgames", "Bring the king forward, count the pawn races, and check for stalemate."),
    "other": ("Deeper mistakes", "No short tactic explains these. Compare your move's plan with the stronger move's."),
}  # fmt: skip
_PLIES, _A_PIECE, _A_PAWN = 3, 200, 100
_ENDGAME_PIECES = 13  # The worth of each side's, at most.


class Diagnosis(NamedTuple):
    cause: str
    punishment: chess.Move | None  # The reply that shows it.
    values: dict[chess.Move, int]  # Of each legal move, in centipawns of material.


def _values(board: chess.Board) -> dict[chess.Move, int]:
    moves = np.array([own_move(move, board.turn) for move in board.legal_moves])
    values = move_values(own_board(board), moves, _PLIES)
    return {as_move(move, board.turn): value for move, value in zip(moves.tolist(), values.tolist(), strict=True)}


def _best(board: chess.Board, values: dict[chess.Move, int]) -> chess.Move:
    """Among equals, the plainest."""
    return max(values, key=lambda move: (values[move], _prize(board, move)))


def _prize(board: chess.Board, move: chess.Move) -> int:
    return WORTH[board.piece_type_at(move.to_square) or chess.PAWN] if board.is_capture(move) else 0


def _is_fork(board: chess.Board, move: chess.Move) -> bool:
    after = board.copy(stack=False)
    after.push(move)
    own, targets = WORTH[after.piece_type_at(move.to_square) or chess.PAWN] or 99, 0
    for square in after.attacks(move.to_square) & after.occupied_co[after.turn] & ~after.pawns:
        kind = after.piece_type_at(square) or chess.PAWN
        targets += kind == chess.KING or WORTH[kind] > own or not after.is_attacked_by(after.turn, square)
    return targets >= 2 and _prize(board, move) < 3


def _is_on_the_back_rank(board: chess.Board, move: chess.Move) -> bool:
    """A rook or a queen checks along it, and the king's own men keep it there."""
    rank, king = chess.BB_RANK_8 if board.turn else chess.BB_RANK_1, board.king(not board.turn) or 0
    is_heavy = board.piece_type_at(move.from_square) in (chess.ROOK, chess.QUEEN)
    both = chess.BB_SQUARES[king] | chess.BB_SQUARES[move.to_square]
    walls = chess.BB_KING_ATTACKS[king] & ~rank & board.occupied_co[not board.turn]
    is_afar = chess.square_distance(king, move.to_square) > 1 or board.piece_type_at(move.to_square) == chess.ROOK
    return is_heavy and both & rank == both and chess.popcount(walls) >= 2 and is_afar and board.gives_check(move)


def diagnose(board: chess.Board, move: chess.Move) -> Diagnosis:
    values, after = _values(board), board.copy(stack=False)
    best = _best(board, values)
    after.push(move)
    replies = _values(after)
    reply = _best(after, replies) if replies else None
    left = min(values[move], -replies[reply]) if reply else 0
    loss = values[best] - left if best != move else 0
    is_endgame = max(pieces_worth(board, colour) for colour in chess.COLORS) <= _ENDGAME_PIECES
    if reply and left < -MATE // 2:
        return Diagnosis("back_rank" if _is_on_the_back_rank(after, reply) else "allowed_mate", reply, values)
    if values[best] > MATE // 2 and best != move:
        return Diagnosis("back_rank" if _is_on_the_back_rank(board, best) else "missed_mate", None, values)
    # What the opponent now wins, beyond what standing still would leave them.
    gain = replies[reply] - 100 * _lead(after) - 100 * _prize(board, move) if reply else 0
    takes_back = bool(reply and board.is_capture(move) and reply.to_square == move.to_square)
    if reply and loss >= _A_PAWN and takes_back and gain >= 0:
        return Diagnosis("bad_trade", reply, values)
    if reply and loss >= _A_PIECE and gain >= _A_PIECE and (_prize(after, reply) >= 3 or _is_fork(after, reply)):
        return Diagnosis("hanging_piece" if _prize(after, reply) >= 3 else "allowed_fork", reply, values)
    if loss >= _A_PIECE and values[best] >= 100 * _lead(board) + _A_PIECE:
        cause = "missed_fork" if _is_fork(board, best) else "missed_capture" if _prize(board, best) >= 3 else "tactic"
        return Diagnosis(cause, None, values)
    if loss >= _A_PIECE:
        return Diagnosis("tactic", reply, values)
    return Diagnosis("endgame" if is_endgame else "bad_trade" if takes_back else "other", None, values)


def _lead(board: chess.Board) -> int:
    return lead_of(board, board.turn)
