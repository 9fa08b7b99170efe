"""The UCI engine, through python-chess's client. Name the parts to run:

    python -m benchmarks.chess.partner ladder errors stockfish endings bullet

`errors` takes `tune` after it, to compare with the training games in place of the test games. `bullet` is timed.
"""

import contextlib
import functools
import itertools
import random
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import chess
import chess.engine
import numpy as np

from benchmarks.chess.data import scored_games, training_games
from benchmarks.common import fill_table, write_table
from sparring.chess.boards import board_at
from sparring.chess.engines import stockfish as stockfish_path
from sparring.chess.review.judge import Judge
from sparring.chess.rules.blunders import BLUNDER, win_probability
from sparring.chess.rules.games import is_bullet
from sparring.measure.scores import Z_95, clustered_mean, summarise

RATINGS, NODES, GAMES = (1100, 1300, 1500, 1700, 1900), 3000, 120
PROGRAM = shutil.which("sparring-uci", path=Path(sys.executable).parent)


def partner(rating, seed=0, **options):
    engine = chess.engine.SimpleEngine.popen_uci(PROGRAM)
    engine.configure({"UCI_Elo": rating, "Seed": seed, "Human Time": False} | options)
    return engine


def is_over(board):
    return board.is_game_over() or board.is_repetition(3) or board.is_fifty_moves()


def game_between(white, black, fen=chess.STARTING_FEN, depth=1):
    """The client raises on an illegal move."""
    board, game = chess.Board(fen), object()
    while not is_over(board):
        board.push((white if board.turn else black).play(board, chess.engine.Limit(depth=depth), game=game).move)
    return board


def score_of(first, second, games, depth=1):
    scores = []
    for number in range(games):
        board = game_between(*((second, first) if number % 2 else (first, second)), depth=depth)
        scores.append(float(board.turn == number % 2) if board.is_checkmate() else 0.5)
    score, (low, high), _ = summarise(scores)
    return {"games": games, "score": score, "low": low, "high": high}


def ladder():
    def between(higher, lower):
        with partner(higher, 1) as first, partner(lower, 2) as second:
            return score_of(first, second, GAMES)

    pairs = [(higher, lower) for lower, higher in [*itertools.pairwise(RATINGS), (1100, 1900)]]
    fill_table("chess_ladder", {pair: functools.partial(between, *pair) for pair in pairs}, ("rating", "against"))


def stockfish():
    def against(rating, skill):
        with partner(rating) as first, chess.engine.SimpleEngine.popen_uci(stockfish_path()) as second:
            second.configure({"Skill Level": skill, "Hash": 1})
            return score_of(first, second, 40, depth=5)

    keys = itertools.product((1100, 1500, 1900), (0, 3, 6))
    fill_table("chess_levels", {key: functools.partial(against, *key) for key in keys}, ("rating", "skill"))


def losses(judge, boards):
    """Each move's loss of win probability after ply 10, and its game."""
    found = []
    for game, board in enumerate(boards):
        replay, chances = board.root(), []
        for move in [*board.move_stack, None]:
            if len(replay.move_stack) >= 10:
                chances.append(float(win_probability(np.array(judge.verdict(replay, NODES)[0]))))
            if move:
                replay.push(move)
        found += [(max(0.0, before + theirs - 1), game) for before, theirs in itertools.pairwise(chances)]
    return np.array(found).T


def errors(is_tuning=False):
    """Its games against itself beside people's, both judged by one engine. Every move counts, though people resign."""
    games = training_games() if is_tuning else scored_games().games

    def compared(rating):
        count = 240 if rating == 1500 else 80
        rows = np.flatnonzero((abs(games.headers["ratings"] - rating) < 75).all(1) & ~is_bullet(games.headers))[:count]
        with partner(rating, 3 + is_tuning) as engine:
            kinds = {"engine": [game_between(engine, engine) for _ in range(count)]}
        kinds["people"], row = [board_at(games, game, games.headers["plies"][game]) for game in rows], {}
        for kind, boards in kinds.items():
            loss, game = losses(judge, boards)
            for name, values in (("blunders", loss >= BLUNDER), ("loss", loss)):
                mean, error = clustered_mean(values.astype(float), game)
                row |= {f"{kind}_{name}": mean, f"{kind}_{name}_margin": Z_95 * error}
        return row

    with contextlib.ExitStack() as stack:
        judge = Judge(stockfish_path(), stack)
        if is_tuning:
            print(*((rating, compared(rating)) for rating in RATINGS[::2]), sep="\n")
        else:
            fill_table("chess_errors", {(r,): functools.partial(compared, r) for r in RATINGS}, ("rating",))


def endings():
    rng, mates = random.Random(0), 0
    with partner(1500) as engine, chess.engine.SimpleEngine.popen_uci(stockfish_path()) as defender:
        for _ in range(100):
            board = chess.Board(None)
            while not board.is_valid() or board.is_attacked_by(chess.BLACK, board.pieces(chess.QUEEN, True).pop()):
                board.set_piece_map(
                    dict(zip(rng.sample(range(64), 3), map(chess.Piece.from_symbol, "KQk"), strict=True))
                )
            mates += game_between(engine, defender, board.fen(), depth=8).is_checkmate()
        openings = set()
        for game in range(50):
            board = chess.Board()
            for _ in range(6):
                board.push(engine.play(board, chess.engine.Limit(depth=1), game=game).move)
            openings.add(tuple(board.move_stack))
    write_table("chess_endings", [{"mates_in_100": mates, "openings_in_50": len(openings)}])


def bullet():
    """Four engines started together, each in a 1+0 game against a quick Stockfish, thinking and pondering."""

    def game(number):
        began, board, left, first = time.monotonic(), chess.Board(), 60.0, None
        with (
            partner(1500, number, **{"Human Time": True, "Move Overhead": 100}) as engine,
            chess.engine.SimpleEngine.popen_uci(stockfish_path()) as opponent,
        ):
            opponent.configure({"Skill Level": 0})
            while not is_over(board):
                asked = time.monotonic()
                if board.turn:
                    board.push(
                        engine.play(board, chess.engine.Limit(white_clock=left, black_clock=60), ponder=True).move
                    )
                    left, first = left - (time.monotonic() - asked), first or time.monotonic() - began
                else:
                    board.push(opponent.play(board, chess.engine.Limit(depth=2)).move)
        return {"first_move_seconds": round(first, 1), "moves": board.fullmove_number, "seconds_left": round(left, 1)}

    with ThreadPoolExecutor(4) as pool:
        write_table("chess_bullet", list(pool.map(game, range(4))))


if __name__ == "__main__":
    if sys.argv[1:] == ["errors", "tune"]:
        errors(is_tuning=True)
    else:
        for part in sys.argv[1:]:
            globals()[part]()
