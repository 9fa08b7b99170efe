"""Are a review's lessons true, and how long does one take? Name the parts to run:

    python -m benchmarks.chess.lessons outgrown proofs timing

`timing` needs an idle machine.
"""

import dataclasses
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.chess.data import TEST, scored_games, training_games
from benchmarks.common import write_table
from sparring.chess.commands.inputs import load_model
from sparring.chess.model.conditions import BASE, RATING, conditions_at
from sparring.chess.model.predictions import batches_of
from sparring.chess.review.mistakes import mistakes_in
from sparring.chess.rules.blunders import BLUNDER, chances
from sparring.chess.rules.pgn_files import zstd
from sparring.chess.rules.positions import positions_at
from sparring.core.cache import cache_folder
from sparring.measure.scores import Z_95, clustered_mean, wilson_interval
from sparring.runtime.threads import one_thread_each

POSITIONS, OUTGROWN = 20_000, 0.8


def marked(games, plies, rating):
    """Whether the move played is at most 0.8 times as likely 200 points up; and the chance of such a move."""
    game, ply = games.locate(plies)
    positions, conditions, found = positions_at(games, game, ply), conditions_at(games, game, ply), []
    for told in (rating, rating + 200):
        conditions[:, RATING:BASE] = told
        found.append(np.exp(load_model(None).predict(positions, conditions).log_chances))
    is_marked = found[1] <= OUTGROWN * found[0]
    return is_marked[positions.find(games.moves[plies])], np.bincount(positions.owners, found[0] * is_marked)


def outgrown():
    """The groups meet other positions, so each one's rate is also set against what the weaker would do there."""
    sample, random, rows = scored_games(), np.random.default_rng(0), []
    games, where = sample.games, sample.games.locate(sample.considered)
    ratings = games.headers["ratings"][where[0], games.colour(*where)]
    for rating in (1100, 1300, 1500, 1700):
        row, errors = {"rating": rating}, []
        for group, centre in (("own", rating), ("stronger", rating + 200)):
            plies = np.sort(random.permutation(sample.considered[abs(ratings - centre) <= 50])[:POSITIONS])
            played, expected = np.hstack([marked(games, batch, rating) for batch in batches_of(plies)])
            ratio = played.mean() / expected.mean()
            errors.append(clustered_mean(played - ratio * expected, games.locate(plies)[0])[1] / played.mean())
            row |= {f"{group}_positions": len(plies), f"{group}_rate": played.mean(), f"{group}_to_expected": ratio}
        ratio, margin = row["stronger_to_expected"] / row["own_to_expected"], np.exp(Z_95 * np.hypot(*errors))
        rows.append(row | {"ratio": ratio, "low": ratio / margin, "high": ratio * margin})
    write_table("chess_outgrown", [{key: round(value, 4) for key, value in row.items()} for row in rows])


def proofs(games=None):
    """Mistakes found with no engine, against the evaluations that the games came with."""
    games = games or scored_games().games
    games = games.take(np.flatnonzero(np.isfinite(games.evals[games.first + games.headers["plies"] // 2]))[:300])
    bare, model = dataclasses.replace(games, evals=np.full_like(games.evals, np.nan)), load_model(None)
    found = [each[:2] for game in range(len(games)) for each in mistakes_in(bare, game, np.ones(2, bool), None, model)]
    cost = -np.diff(chances(games, *np.array(found).T), axis=0)[0]
    cost, everyone = (
        cost[np.isfinite(cost)],
        -np.diff(chances(games, *games.locate(np.arange(len(games.moves)))), axis=0),
    )
    row = {"claimed": len(cost), "blunders": int((cost >= BLUNDER).sum()), "under_5_points": int((cost < 0.05).sum())}
    row |= {"low": round(wilson_interval(row["blunders"] / len(cost), len(cost))[0], 3)}
    print(row := row | {"all_blunders": int((everyone >= BLUNDER).sum())})
    return row


def timing():
    """The whole command, on 100 test games under one name, with no verdicts kept from before."""
    with zstd.open(TEST, "rt") as file:
        games = ["[Event " + game for game in file.read(3_000_000).split("[Event ")[1:-1]]
    rows = []
    for kind in ("evaluations", "stockfish", "none"):
        chosen = [game for game in games if ("%eval" in game) == (kind == "evaluations")][:100]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "games.pgn")
            path.write_text("".join(game.replace('[White "', '[White "me"]\n[Was "') for game in chosen))
            command = [
                "chess",
                "review",
                path,
                "--html",
                path.with_suffix(".html"),
                *["--engine", "none"] * (kind == "none"),
            ]
            cache = {"XDG_CACHE_HOME": folder, "NUMBA_CACHE_DIR": str(cache_folder())}
            began = time.monotonic()
            subprocess.run([sys.executable, "-m", "sparring", *command], check=True, env=os.environ | cache)
            rows.append({"judged_by": kind, "seconds": round(time.monotonic() - began, 1)})
    write_table("chess_review_seconds", rows)


if __name__ == "__main__":
    with one_thread_each():
        for part in sys.argv[1:]:
            if part == "tune":
                proofs(training_games())
            elif part == "proofs":
                write_table("chess_proofs", [proofs()])
            else:
                globals()[part]()
