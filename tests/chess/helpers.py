import random
import tempfile
from pathlib import Path

import chess
import chess.pgn
import numpy as np

from sparring.chess.rules.games import Games
from sparring.chess.rules.notation import as_uci
from sparring.chess.rules.pgn import Reader

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
PROMOTIONS = "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1"
EN_PASSANT_PINS = "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1"
STARTS = [chess.STARTING_FEN, KIWIPETE, PROMOTIONS, EN_PASSANT_PINS, chess.Board(PROMOTIONS).mirror().fen()]


def random_board(seed, plies=80, fen=chess.STARTING_FEN):
    """Random play that likes the special moves."""
    board, rng = chess.Board(fen), random.Random(seed)
    while len(board.move_stack) < plies and (moves := list(board.legal_moves)):
        special = [m for m in moves if m.promotion or board.is_castling(m) or board.is_en_passant(m)]
        board.push(rng.choice(special if special and rng.random() < 0.5 else moves))
    return board


def pgn_of(board, **tags):
    game = chess.pgn.Game.from_board(board)
    game.headers.update({name: str(value) for name, value in tags.items()})
    return f"{game}\n\n"


def read(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "games.pgn"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        reader = Reader([path])
        return Games.joined(list(reader)), reader


def lines_of(games):
    """Each game's moves, in UCI."""
    colours = games.colour(*games.locate(np.arange(len(games.moves))))
    moves = [as_uci(move, colour) for move, colour in zip(games.moves.tolist(), colours, strict=True)]
    return [moves[first : first + plies] for first, plies in zip(games.first, games.headers["plies"], strict=True)]


def ucis(board):
    return [move.uci() for move in board.move_stack]


def styled_games(count, seed=0):
    """Players rated 1150 mostly push a pawn, and those rated 1950 mostly move a piece. Each capture is a blunder."""
    rng, text = random.Random(seed), ""
    for number in range(count):
        rating, board, centipawns = (1150, 1950)[number % 2], chess.Board(), 0
        names = {"White": f"w{number}", "Black": f"b{number}", "TimeControl": "600+0", "Result": "1-0"}
        node = game = chess.pgn.Game(names | {"WhiteElo": str(rating), "BlackElo": str(rating)})
        while board.ply() < 30 and (moves := list(board.legal_moves)):
            liked = [m for m in moves if (board.piece_type_at(m.from_square) == chess.PAWN) == (rating < 1500)]
            move = rng.choice(liked if liked and rng.random() < 0.95 else moves)
            centipawns += board.is_capture(move) * (-150 if board.turn else 150)
            board.push(move)
            node = node.add_variation(move, comment=f"[%eval {centipawns / 100}]")
        text += f"{game}\n\n"
    return text
