"""Between python-chess's boards and moves, and sparring's own."""

from collections.abc import Sequence

import chess
import numpy as np

from sparring.chess.rules.games import Games
from sparring.chess.rules.notation import as_uci
from sparring.chess.rules.positions import REMEMBERED, Positions, positions_at


def as_move(move: int, turn: chess.Color) -> chess.Move:
    return chess.Move.from_uci(as_uci(move, not turn))


def own_move(move: chess.Move, turn: chess.Color) -> int:
    flip = 0 if turn else 56
    return (move.from_square ^ flip) | (move.to_square ^ flip) << 6 | ((move.promotion or 1) - 1) << 12


def own_board(board: chess.Board) -> np.ndarray:
    seen = board if board.turn else board.transform(chess.flip_vertical)
    rights = board.clean_castling_rights()
    if board.ep_square is not None and board.has_pseudo_legal_en_passant():
        rights |= chess.BB_SQUARES[board.ep_square]
    sides = seen.occupied_co[board.turn], seen.occupied_co[not board.turn]
    pieces = seen.pawns, seen.knights, seen.bishops | seen.queens, seen.rooks | seen.queens, seen.kings
    return np.array([*sides, *pieces, rights if board.turn else chess.flip_vertical(rights)], np.uint64).view(np.int64)


def board_at(games: Games, game: int, ply: int) -> chess.Board:
    """With the moves that led to it."""
    header, board = games.headers[game], chess.Board(None)
    us, them, pawns, knights, diagonal, straight, kings, rights = header["start"].view(np.uint64).tolist()
    queens = diagonal & straight
    for kind, squares in enumerate((pawns, knights, diagonal ^ queens, straight ^ queens, queens, kings), chess.PAWN):
        for square in chess.SquareSet(squares & (us | them)):
            board.set_piece_at(square, chess.Piece(kind, bool(us >> square & 1)))
    board.castling_rights = rights & chess.BB_BACKRANKS
    board.ep_square = next(iter(chess.SquareSet(rights & chess.BB_RANK_6)), None)
    board = board.mirror() if header["black_first"] else board
    for move in games.moves[games.first[game] :][:ply].tolist():
        board.push(as_move(move, board.turn))
    return board


def positions_of(boards: Sequence[chess.Board]) -> Positions:
    games, moves = Games.empty(len(boards)), []
    for header, board in zip(games.headers, boards, strict=True):
        earlier, recent = board.copy(stack=REMEMBERED), []
        while earlier.move_stack:
            recent.append(own_move(earlier.pop(), earlier.turn))
        header["start"], header["plies"] = own_board(earlier), len(recent)
        moves += recent[::-1]
    games = Games(games.headers, np.array(moves, np.uint16), games.evals, games.clocks)
    positions = positions_at(games, np.arange(len(boards)), games.headers["plies"])
    positions.known[:] = [len(board.move_stack) for board in boards]
    return positions
