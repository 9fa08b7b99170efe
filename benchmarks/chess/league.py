"""Move matching against playing strength: the human model, the league with and without its KL term, and others.

    python -m benchmarks.chess.league [plot]

Strength is the score against the parent, which is the human model at 1500. Every model is told a rating of 1500.
"""

import functools
import sys

import numpy as np
from matplotlib.figure import Figure

import sparring
from benchmarks.chess.data import ask, reference
from benchmarks.common import RUNS, fill_table, read_table, save_figure
from sparring.chess.commands.inputs import load_model
from sparring.chess.scoring.matching import matching
from sparring.web.pages import WIDTH

STEPS, GAMES = 300_000, 200
ARMS = {
    "league": ({}, None),
    "league, weaker KL": ({"learner.kl_weight": 0.2, "learner.final_kl_weight": 0.2}, None),
    "league without KL": ({"learner.kl_weight": 0, "learner.final_kl_weight": 0}, None),
    "self-play from scratch": ({"league.main_exploiters": 0, "league.league_exploiters": 0}, "random"),
}


def measured(player, model, rating, games=GAMES):
    sample = reference()[0].thinned(1000, np.random.default_rng(0))
    guesses = ask(functools.partial(load_model(model).guess, rating=rating), sample.games, sample.plies)
    return {"accuracy": matching(sample.games, sample.plies, guesses)["accuracy"]} | strength(player, games)


def strength(player, games):
    found = sparring.match("chess", player, "champion", games=games, seed=7)
    return {"score": found.score, "low": found.interval[0], "high": found.interval[1]}


def trained(arm):
    changes, start = ARMS[arm]
    settings = {"budget.steps": STEPS, "compute.threads": 1, "measure.share": 0} | changes
    run = sparring.train("chess", RUNS / "chess" / arm.replace(" ", "-"), start=start, settings=settings).run
    return measured(run, run, 1500, GAMES if start is None else 100)


def stockfish(depth):
    """Its move matching is that of benchmarks/chess/matching.py."""
    (row,) = (row for row in read_table("chess_stockfish") if int(row["depth"]) == depth)
    return {"accuracy": float(row["accuracy"])} | strength(f"uci:stockfish(depth={depth})", 100)


def measure():
    jobs = {("trained", arm): functools.partial(trained, arm) for arm in ARMS}
    for rating in (1100, 1500, 1900, 2300):
        jobs["human", rating] = functools.partial(measured, f"champion(rating={rating})", None, rating, 100)
    jobs["cooled", 0.5] = functools.partial(measured, "champion(temperature=0.5)", None, 1500, 100)
    jobs |= {("stockfish", depth): functools.partial(stockfish, depth) for depth in (1, 3, 5)}
    fill_table("chess_league", jobs, ("kind", "setting"))


def plot():
    figure = Figure((WIDTH, 4.2), layout="constrained")
    low, axes = figure.subplots(1, 2, sharey=True, width_ratios=(1, 1.6))
    kinds = {
        "human": ("The human model, by rating", "#0072b2", "o-"),
        "cooled": ("The parent, at a temperature", "#56b4e9", "s"),
        "trained": ("Trained by play", "#d55e00", "D"),
        "stockfish": ("Stockfish, by depth", "#555555", "^-"),
    }
    for kind, (label, colour, style) in kinds.items():
        rows = [row for row in read_table("chess_league") if row["kind"] == kind]
        x, y, below, above = (
            np.array([float(row[key]) for row in rows]) for key in ("accuracy", "score", "low", "high")
        )
        for panel in (low, axes):
            panel.errorbar(100 * x, y, (y - below, above - y), fmt=style, color=colour, label=label, elinewidth=0.6)
            for row, point in zip(rows, zip(100 * x, y, strict=True), strict=True):
                panel.annotate(row["setting"], point, xytext=(6, 3), textcoords="offset points", color=colour)
    low.set(xlim=(0, 45), ylim=(-0.03, 1.05), ylabel="Score against the human model at 1500")
    axes.set(xlim=(48, 55))
    low.legend(loc="center left")
    figure.supxlabel("People's moves matched (%)", fontsize=9)
    return figure


if __name__ == "__main__":
    save_figure("chess-league", plot) if sys.argv[1:] == ["plot"] else measure()
