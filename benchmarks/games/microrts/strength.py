"""Train the published runs, and score their agents in the Java engine.

Usage: python -m benchmarks.games.microrts.strength train|champions|score [NAME ...]

The steps resume: runs stay in runs/strength, and scores already in the table are kept. Train on an idle machine, since
the budgets are in minutes; and score on one too, since search bots think by the clock.
"""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

import sparring
from benchmarks.common import read_table, write_table
from sparring.runs.run_folder import RunFolder

FOLDER = Path("runs/strength")
CHAMPIONS = Path("src/sparring/games/microrts/champions")
SMALL, LARGE = "microrts:8x8", "microrts:16x16"
TEACHERS = dict.fromkeys(["workerRushAI", "lightRushAI", "coacAI", "mayari"], 200)
SEARCHERS = dict.fromkeys(["droplet", "tiamat", "izanagi", "naiveMCTSAI"], 40)
MATCH_SEED = 2027  # Used for no demos and no tuning.

RUNS = {
    **{f"8x8-seed{seed}": (SMALL, f"--minutes 5 --seed {seed}") for seed in range(3)},
    **{f"16x16-seed{seed}": (LARGE, f"--minutes 5 --seed {seed}") for seed in range(3)},
    "16x16-self-play": (LARGE, "--minutes 5 --seed 0 --recipe self-play"),
}
CHAMPION_MINUTES = {"8x8": 8, "16x16": 11}
AGENTS = {
    **{name: (game, FOLDER / name, TEACHERS) for name, (game, _) in RUNS.items()},
    "16x16-imitation": (LARGE, FOLDER / "16x16-seed0/agents/main-000", TEACHERS),
    "8x8-champion": (SMALL, "champion", TEACHERS | SEARCHERS),
    "16x16-champion": (LARGE, "champion", TEACHERS | SEARCHERS),
}


def _train(game, options, folder):
    subprocess.run([sys.executable, "-m", "sparring", "train", game, *options.split(), "--out", folder], check=True)


def train(names):
    for name in names or RUNS:
        _train(*RUNS[name], FOLDER / name)


def champions(maps):
    """Train on from a copy of each map's first run, and put the agent that its league chooses in the package."""
    for name in maps or CHAMPION_MINUTES:
        folder = FOLDER / f"{name}-champion"
        if not folder.exists():
            shutil.copytree(FOLDER / f"{name}-seed0", folder)
        _train(f"microrts:{name}", f"--minutes {CHAMPION_MINUTES[name]}", folder)
        shutil.copytree(RunFolder(folder).best_agent_folder(), CHAMPIONS / name, dirs_exist_ok=True)


def _play(name, bot):
    game, player, games = AGENTS[name]
    report = sparring.match(game, player, f"java:{bot}", games=games[bot], seed=MATCH_SEED)
    counts = {key: getattr(report, key) for key in ("games", "distinct", "wins", "draws", "losses")}
    scores = {
        key: f"{x:.3f}" for key, x in zip(("score", "low", "high"), (report.score, *report.interval), strict=True)
    }
    return {"agent": name, "opponent": bot, **counts, **scores, "warnings": " ".join(report.warnings)}


def score(names):
    rows = read_table("strength")
    done = {(row["agent"], row["opponent"]) for row in rows}
    pending = [(name, bot) for name in names or AGENTS for bot in reversed(AGENTS[name][2]) if (name, bot) not in done]
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for future in as_completed([pool.submit(_play, *pair) for pair in pending]):
            rows.append(future.result())
            print(*rows[-1].values(), flush=True)
            write_table("strength", sorted(rows, key=lambda row: (row["agent"], row["opponent"])))


if __name__ == "__main__":
    {"train": train, "champions": champions, "score": score}[sys.argv[1]](sys.argv[2:])
