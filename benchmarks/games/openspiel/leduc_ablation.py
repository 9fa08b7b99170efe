"""AlphaStar's ablation of the league, on Leduc poker, where every figure can be worked out exactly.

Usage: python -m benchmarks.games.openspiel.leduc_ablation [tune] [train] [table]

Every run has one thread and the same steps, its exploiters' included, so two of these may run at once.
"""

import functools
import sys

import numpy as np

import sparring
from benchmarks.common import RUNS, fill_table, mean_and_margin, read_table, write_table
from sparring.games.registry import load_game
from sparring.league.standings import panel
from sparring.measure.exploitability import expected_winnings, exploitability
from sparring.measure.nash import nash_mixture
from sparring.measure.ratings import fit_ratings
from sparring.runs.players import find_player
from sparring.runs.run_folder import RunFolder
from sparring.runs.tournament import exact_plan

GAME, FOLDER, STEPS, SEEDS = "openspiel:leduc_poker", RUNS / "leduc", 4_000_000, range(1, 6)
TUNING_SEED, ENTROPIES = 0, (0.03, 0.1, 0.2, 0.4)
# Plain PPO, so that only the opponents differ. The last arm has what the defaults add instead.
PLAIN = {
    "learner.averaging": 0,
    "learner.magnet_weight": 0,
    "learner.barrier_weight": 0,
}
NO_EXPLOITERS = {"league.main_exploiters": 0, "league.league_exploiters": 0}
ARMS = {
    "self-play": ("self-play", {}),
    "fsp": ("fictitious", {}),
    "pfsp": ("league", NO_EXPLOITERS),
    "main-exploiters": ("league", {"league.league_exploiters": 0}),
    "league-exploiters": ("league", {}),
    "defaults": (None, {}),
}


def _train(name, recipe, seed, settings):
    settings = {"budget.steps": STEPS, "compute.threads": 1} | settings
    return {
        "exploitability": sparring.train(
            GAME, FOLDER / name, recipe=recipe, seed=seed, settings=settings
        ).exploitability
    }


def _plain(entropy):
    return PLAIN | {"learner.entropy_weight": 2 * entropy, "learner.final_entropy_weight": entropy}


def tune():
    """Self-play's entropy, on a seed of its own. The league's arms get the same."""
    jobs = {(x,): functools.partial(_train, f"tune-{x}", "self-play", TUNING_SEED, _plain(x)) for x in ENTROPIES}
    fill_table("leduc_entropy", jobs, ("final_entropy",))


def train():
    best = min(read_table("leduc_entropy"), key=lambda row: float(row["exploitability"]))
    plain = _plain(float(best["final_entropy"]))
    jobs = {
        (arm, seed): functools.partial(_train, f"{arm}-{seed}", recipe, seed, (plain if recipe else {}) | settings)
        for seed in SEEDS
        for arm, (recipe, settings) in ARMS.items()
    }
    fill_table("leduc_ablation", jobs, ("arm", "seed"))


def table():
    """Ratings are fitted to all the runs' agents together, with uniform play at 0. The rest is in chips a hand."""
    game, rows = load_game(GAME), read_table("leduc_ablation")
    tree, folders = game.tree(True), [RunFolder(FOLDER / f"{row['arm']}-{row['seed']}") for row in rows]

    def plans(players):
        return np.array([exact_plan(game, find_player(game, str(player)), quick=True) for player in players])

    def population(folder, role=None):
        return plans(folder.agent_folder(m.name) for m in panel(folder.read().league) if role in (None, m.role))

    leads = expected_winnings(tree, plans(["random", *(folder.path for folder in folders)])) / 26
    games = 1e9 * (1 - np.eye(len(leads)))
    ratings = fit_ratings((0.5 + leads) * games, games, leads**2 * games, 0).elo[1:]
    for row, folder, rating in zip(rows, folders, ratings, strict=True):
        ours, theirs = population(folder), population(RunFolder(FOLDER / f"self-play-{row['seed']}"))
        between = expected_winnings(tree, np.vstack([ours, theirs]))[: len(ours), len(ours) :]
        figures = {
            "nash_exploitability": exploitability(tree, plans([f"nash:{folder.path}"])[0]),
            "rating": rating,
            "worst_against_past": expected_winnings(tree, population(folder, "main"))[-1, :-1].min(),
            "relative_to_self_play": nash_mixture(between)[1],
        }
        row |= {name: round(float(figure), 4) for name, figure in figures.items()}
    write_table("leduc_ablation", rows)
    for arm in ARMS:
        columns = list(rows[0])[2:]
        print(
            arm, *(mean_and_margin(row[column] for row in rows if row["arm"] == arm) for column in columns), sep=" | "
        )


if __name__ == "__main__":
    for step in sys.argv[1:] or ("tune", "train", "table"):
        {"tune": tune, "train": train, "table": table}[step]()
