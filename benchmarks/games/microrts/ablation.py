"""AlphaStar's ablation on microRTS 8x8: self-play against the league.

Usage: python -m benchmarks.games.microrts.ablation [train] [table]

Every run has one thread and the same steps, imitation and exploiters included, so two of these may run at once.
"""

import functools
import itertools
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import sparring
from benchmarks.common import RUNS, fill_table, mean_and_margin, read_table, write_table
from sparring.games.registry import load_game
from sparring.league.payoffs import Payoffs
from sparring.league.standings import Standings
from sparring.runs.best_response import train_best_response
from sparring.runs.defaults import new_recipe
from sparring.runs.exploit import EXPLOITING
from sparring.runs.exploit_folder import ExploitFolder, ExploitState, Task
from sparring.runs.hardware import workers_for
from sparring.runs.players import find_player
from sparring.runs.run_folder import RunFolder
from sparring.runs.tournament import Tournament, round_robin, start_tournament_workers

GAME, FOLDER, SEEDS = "microrts:8x8", RUNS / "ablation", (1, 2, 3)
RUN = {"budget.steps": 11_000_000, "imitation.share": 0.27, "compute.threads": 1, "measure.share": 0}
EXPLOITER = {"budget.steps": 2_500_000, "compute.threads": 1}
ARMS = {"self-play": ("self-play", {}), "league": ("league", {})}
RATING_GAMES, PAST_GAMES = 100, 60


def _exploit(player, name, seed):
    shutil.rmtree(FOLDER / f"exploiter-{name}", ignore_errors=True)
    found = sparring.exploit(GAME, player, out=FOLDER / f"exploiter-{name}", seed=100 + seed, settings=EXPLOITER)
    return {
        "exploiter_score": found.exploiter_score,
        **dict(zip(("low", "high"), found.interval, strict=True)),
        "games": found.games,
        "started_from": found.started_from,
        "from_imitation": _from_imitation(player, name, seed),
    }


def _from_imitation(player, name, seed):
    """AlphaStar's kind of exploiter, which has no access to its target's weights."""
    game = load_game(GAME)
    start = find_player(game, str(FOLDER / name.replace("imitated", "league-1") / "agents/main-000")).policy
    recipe = new_recipe(game, [EXPLOITING, EXPLOITER, {"seed": 200 + seed}])
    target = find_player(game, str(player))
    state = ExploitState(task=Task.of(game, target, []), recipe=recipe, racing={"imitation": []})
    with workers_for(game, recipe) as (_, shared_game), tempfile.TemporaryDirectory() as folder:
        found = train_best_response(shared_game(), target, {"imitation": start}, ExploitFolder(Path(folder)), state)
    return found.after.score


def _arm(arm, seed):
    recipe, settings = ARMS[arm]
    run = sparring.train(GAME, FOLDER / f"{arm}-{seed}", recipe=recipe, seed=seed, settings=RUN | settings)
    return _exploit(run.run, f"{arm}-{seed}", seed)


def train():
    jobs = {(arm, seed): functools.partial(_arm, arm, seed) for seed in SEEDS for arm in ARMS}
    fill_table("microrts_exploiters", jobs, ("arm", "seed"))
    imitated = functools.partial(_exploit, FOLDER / "league-1/agents/main-000", "imitated", 1)
    fill_table("microrts_exploiters", {("imitated", 1): imitated}, ("arm", "seed"))


def table():
    """Ratings are fitted to all the runs' agents and the rushes together, with one imitated agent at 0."""
    game, results, rows = load_game(GAME), Payoffs(), []
    runs = {(arm, seed): RunFolder(FOLDER / f"{arm}-{seed}") for arm, seed in itertools.product(ARMS, SEEDS)}
    names = [str(FOLDER / "league-1/agents/main-000"), *game.spec.scripted, *(str(run.path) for run in runs.values())]
    with start_tournament_workers(game) as workers:
        tournament = Tournament(workers, np.random.default_rng(2027))
        tournament.fill(results, round_robin([find_player(game, name) for name in names]), RATING_GAMES)
        ratings = dict(zip(names, Standings(names, results, names[0]).ratings.elo, strict=True))
        for (arm, seed), run in runs.items():
            *past, last = (find_player(game, str(run.agent_folder(m.name))) for m in run.read().league.frozen("main"))
            worst = min(tournament.score(last, older, PAST_GAMES).score for older in past)
            against_rushes = min(results.score(str(run.path), rush) for rush in game.spec.scripted)
            figures = {
                "rating": ratings[str(run.path)],
                "worst_against_past": worst,
                "worst_against_rushes": against_rushes,
                "draws_with_exploiter": sparring.match(GAME, FOLDER / f"exploiter-{arm}-{seed}", run.path).draws / 100,
            }
            rows.append({"arm": arm, "seed": seed, **{name: round(figure, 3) for name, figure in figures.items()}})
    write_table("microrts_ablation", rows)
    exploited = read_table("microrts_exploiters")
    for arm in ARMS:
        columns = [[row[column] for row in rows if row["arm"] == arm] for column in list(rows[0])[2:]]
        columns += [
            [row[key] for row in exploited if row["arm"] == arm] for key in ("exploiter_score", "from_imitation")
        ]
        print(arm, *map(mean_and_margin, columns), sep=" | ")


if __name__ == "__main__":
    for step in sys.argv[1:] or ("train", "table"):
        {"train": train, "table": table}[step]()
