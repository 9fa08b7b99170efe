"""Move matching on the 36,000 reference positions: the shipped model, Maia-1 and Stockfish.

python -m benchmarks.chess.matching [stockfish]
"""

import contextlib
import functools
import sys

import numpy as np

from benchmarks.chess.data import ask, reference
from benchmarks.common import fill_table, save_figure, write_table
from sparring.chess.model.model import HumanModel
from sparring.chess.model.predictions import Guesses
from sparring.chess.pages import score_plots as chess_plots
from sparring.chess.rules.notation import legal_after
from sparring.chess.scoring.contestants import open_engine
from sparring.chess.scoring.matching import by_bin, summary
from sparring.measure.scores import Z_95, clustered_mean

DEPTHS, STOCKFISH_PER_BIN = range(1, 16, 2), 400
TOLD = range(800, 2300, 100)


def stockfish(sample) -> list[dict]:
    sample = sample.thinned(STOCKFISH_PER_BIN, np.random.default_rng(0))

    def job(depth: int) -> dict:
        with contextlib.ExitStack() as stack:
            (engine,) = open_engine("stockfish", [depth], stack)
            found = summary(engine.name, sample, ask(engine.guess, sample.games, sample.plies, engine.batch))
        figures = {key: found[key] for key in ("name", "positions", "accuracy")}
        low, high = found["interval"]
        return figures | {"low": low, "high": high} | {level: row["accuracy"] for level, row in found["bins"].items()}

    return fill_table("chess_stockfish", {(f"{d:02}",): functools.partial(job, d) for d in DEPTHS}, ("depth",))


def paired(sample, ours: Guesses, maia: Guesses) -> list[dict]:
    played, game = sample.games.moves[sample.plies], sample.games.locate(sample.plies)[0]
    hits = [(guesses.likeliest == played).astype(float) for guesses in (ours, maia)]
    columns = {"accuracy": hits[0], "maia_accuracy": hits[1], "accuracy_gain": hits[0] - hits[1]}
    columns |= {"nll": ours.surprise, "maia_nll": maia.surprise, "nll_gain": maia.surprise - ours.surprise}
    groups = {str(level): sample.bins == level for level in np.unique(sample.bins)} | {"all": sample.bins > 0}
    table = []
    for name, rows in groups.items():
        table.append({"bin": name, "positions": int(rows.sum())})
        for column, values in columns.items():
            mean, error = clustered_mean(values[rows], game[rows])
            table[-1] |= {column: round(mean, 4), f"{column}_margin": round(Z_95 * error, 4)}
    return table


def main() -> None:
    sample, rows = reference()
    games, engines = sample.games, stockfish(sample)
    if sys.argv[1:] == ["stockfish"]:
        return
    model, where = HumanModel.load(), zip(*games.locate(sample.plies), strict=True)
    likeliest = [legal_after(games, game, ply)[row["maia1_top"]] for (game, ply), row in zip(where, rows, strict=True)]
    maia = Guesses(np.array(likeliest), -np.log([float(row["maia1_p_played"]) for row in rows]), np.zeros(len(rows)))
    ours = ask(model.guess, games, sample.plies)
    write_table("chess_matching", paired(sample, ours, maia))

    guesses = {b: ask(functools.partial(model.guess, rating=b + 50), games, sample.plies) for b in TOLD}
    told = {level: by_bin(sample, found) for level, found in guesses.items()}
    table = [
        {"bin": level, "best_told": 50 + min(TOLD, key=lambda b: told[b][level]["nll"])}
        | {str(b + 50): round(told[b][level]["nll"], 4) for b in TOLD}
        for level in told[TOLD[0]]
    ]
    write_table("chess_told_rating", table)

    levels, first = list(told[TOLD[0]]), summary("sparring", sample, ours)
    others = [{"name": e["name"], "bins": {level: {"accuracy": float(e[level])} for level in levels}} for e in engines]
    shown = {level: told[int(level)] for level in levels}
    save_figure("chess-matching", lambda: chess_plots.by_rating([first, *others], shown))


if __name__ == "__main__":
    main()
