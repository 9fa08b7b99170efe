"""Personal models: accuracy after ply 10 on each player's test games, before and after adapting.

    python -m benchmarks.chess.personal

Each gets at most the positions that two cores learn from in a minute; the default is a minute and a half.
"""

import functools

import chess.pgn
import numpy as np

import sparring
from benchmarks.chess.data import TRAIN, ask, scored_games, seats_of, training_games
from benchmarks.common import RUNS, fill_table
from sparring.chess.boards import board_at
from sparring.chess.commands.inputs import load_model
from sparring.chess.rules.games import as_strings
from sparring.chess.rules.protocol import OPENING_PLIES
from sparring.measure.scores import Z_95, clustered_mean

STEPS, MOST_TEST_GAMES = 300_000, 300


def gain(name, folder):
    games = scored_games().games
    seats = seats_of(games, name)
    seats[np.flatnonzero(seats.any(1))[MOST_TEST_GAMES:]] = False
    plies = games.plies_of(seats)
    plies = plies[games.locate(plies)[1] >= OPENING_PLIES]
    before, after = (
        ask(load_model(each).guess, games, plies).likeliest == games.moves[plies] for each in (None, folder)
    )
    more, error = clustered_mean(after.astype(float) - before, games.locate(plies)[0])
    return {"positions": len(plies), "before": float(before.mean()), "gain": more, "margin": Z_95 * error}


def from_all(name, count):
    folder = RUNS / "personal" / name
    sparring.chess_train(TRAIN, folder, player=name, settings={"budget.steps": STEPS, "compute.threads": 1})
    return gain(name, folder)


def from_twenty(name, count):
    games, folder = training_games(), RUNS / "personal" / f"{name}-20"
    with folder.with_suffix(".pgn").open("w") as file:
        for row in np.flatnonzero(seats_of(games, name).any(1))[:count]:
            game = chess.pgn.Game.from_board(board_at(games, row, games.headers["plies"][row]))
            game.headers["White"], game.headers["Black"] = as_strings(games.headers["players"][row]).astype(str)
            print(game, end="\n\n", file=file)
    sparring.chess_train(folder.with_suffix(".pgn"), folder, player=name, settings={"compute.threads": 1})
    return gain(name, folder)


if __name__ == "__main__":
    (RUNS / "personal").mkdir(parents=True, exist_ok=True)
    names, counts = np.unique(as_strings(training_games().headers["players"]).astype(str), return_counts=True)
    busy = list(zip(names[counts > 1000].tolist(), counts[counts > 1000].tolist(), strict=True))
    jobs = {key: functools.partial(from_all, *key) for key in busy}
    jobs |= {(name, 20): functools.partial(from_twenty, name, 20) for name, _ in busy}
    fill_table("chess_personal", jobs, ("player", "games"))
