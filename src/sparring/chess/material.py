"""Material, as python-chess sees a board."""

import chess

WORTH = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9, chess.KING: 0}


def pieces_worth(board: chess.Board, colour: chess.Color) -> int:
    """Without the pawns."""
    return sum(worth * len(board.pieces(kind, colour)) for kind, worth in WORTH.items() if kind != chess.PAWN)


def lead_of(board: chess.Board, colour: chess.Color) -> int:
    return sum(w * (len(board.pieces(kind, colour)) - len(board.pieces(kind, not colour))) for kind, w in WORTH.items())


def greedy_value(board: chess.Board, move: chess.Move) -> int:
    """The mover's lead after the move, less the dearest piece that can then be taken. It needs no compiled code."""
    after = board.copy(stack=False)
    after.push(move)
    victims = (after.piece_type_at(reply.to_square) or chess.PAWN for reply in after.generate_legal_captures())
    return (
        1000 if after.is_checkmate() else lead_of(after, board.turn) - max(map(WORTH.__getitem__, victims), default=0)
    )
