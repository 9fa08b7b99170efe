"""Train and score the agents for limits, fog and any map, and measure the price of speed.

python -m benchmarks.games.microrts.limited_play train|ship|score|price [NAME ...]

Each step resumes. Train on an idle machine: the champions' budgets are in minutes.
"""

import functools
import itertools
import json
import shutil
import sys
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

import sparring
from benchmarks.common import RUNS, fill_table
from benchmarks.games.microrts.strength import CHAMPIONS, LARGE, MATCH_SEED, SMALL
from sparring.core.limits import Camera, Limits, OrderCap, as_toml
from sparring.games.microrts.java.runtime import find_jar
from sparring.games.registry import load_game
from sparring.measure.scores import wilson_interval
from sparring.runs.run_folder import RunFolder
from sparring.web.pages import STYLE

FOLDER = RUNS / "limited"
BOTS = ("workerRushAI", "coacAI", "mayari")
SCOUTS = ("POWorkerRush", "POLightRush", "POHeavyRush", "PORangedRush")
TRAINING_MAPS = ("8x8/basesWorkers8x8Obstacle", "8x8/TwoBasesWorkers8x8", "12x12/basesWorkers12x12C")
TRAINING_MAPS += ("12x12/complexBasesWorkers12x12", "16x16/TwoBasesBarracks16x16", "16x16/basesWorkers16x16F")
# Chosen before any agent played on them.
UNSEEN_MAPS = ("10x10/basesWorkers10x10", "8x8/FourBasesWorkers8x8", "24x24/basesWorkers24x24")
CAPS, PRICE_STEPS, PRICE_GAMES = (5, 10, 15, 22), 5_000_000, 60
PROFILES = {f"cap-{most}": Limits(orders=(OrderCap(seconds=5, most=most),)) for most in CAPS}
PROFILES |= {"delay": Limits(reaction_seconds=0.3), "camera": Limits(camera=Camera(width=8, height=8))}
PRICED = [*((SMALL, name) for name in [*PROFILES, "none"] if name != "camera"), (LARGE, "camera"), (LARGE, "none")]
# The game, the limits and the minutes.
AGENTS = {
    "8x8-alphastar": (SMALL, "alphastar", 5),
    "16x16-alphastar": (LARGE, "alphastar", 10),
    "16x16-fog": (f"{LARGE}(fog=true)", "none", 4),
    "any-map": (None, "none", 8),
    "8x8-cap-10": (SMALL, "cap-10", 3),  # Not shipped.
}


def map_file(name: str) -> str:
    return str(find_jar().parent / "maps" / f"{name}.xml")


def limits_file(name: str) -> str | Path:
    if name not in PROFILES:
        return name
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / f"{name}.toml").write_text(as_toml(PROFILES[name]))
    return FOLDER / f"{name}.toml"


def train(names: list[str]) -> None:
    for name in names or AGENTS:
        game, limits, minutes = AGENTS[name]
        game = game or "+".join([SMALL, "16x16", *map(map_file, TRAINING_MAPS)])
        start = "champion:none" if name == "8x8-alphastar" else None
        print(
            name,
            sparring.train(game, FOLDER / name, start=start, limits=limits_file(limits), minutes=minutes).steps,
            flush=True,
        )


def ship(names: list[str]) -> None:
    for name in names or list(AGENTS)[:-1]:
        folder = CHAMPIONS / name
        shutil.copytree(RunFolder(FOLDER / name).best_agent_folder(), folder, dirs_exist_ok=True)
        if name == "any-map":
            card = json.loads((folder / "agent.json").read_text())
            card |= {"game": "microrts on any map", "variant": load_game(SMALL).spec.wider_variant}
            (folder / "agent.json").write_text(json.dumps(card, indent=2) + "\n")


def play(game: str, player: str | Path, bot: str, limits: str, games: int) -> dict:
    found = sparring.match(game, player, f"java:{bot}", games=games, limits=limits_file(limits), seed=MATCH_SEED)
    row = {"games": games, "score": found.score, "low": found.interval[0], "high": found.interval[1]}
    return row | {"orders_in_5_s": 5 * found.events["a"]["order"] / found.game_seconds}


def score(names: list[str]) -> None:
    jobs = {}
    for name in names or AGENTS:
        game, limits, _ = AGENTS[name]
        player = FOLDER / name if limits in PROFILES else "champion"
        maps = {game: game} if game else {each: f"microrts:{map_file(each)}" for each in UNSEEN_MAPS}
        for label, played in maps.items():
            for bot in SCOUTS if "fog" in name else BOTS if game else BOTS[:2]:
                jobs[name, label, bot] = functools.partial(play, played, player, bot, limits, 200 if game else 100)
    fill_table("limited_champions", jobs, ("agent", "game", "opponent"))


def price(steps: list[str]) -> None:
    """`price train` needs both cores. Two of `price score` can share them."""
    jobs, settings = {}, {"budget.steps": PRICE_STEPS, "imitation.share": 0.2, "measure.share": 0}
    for game, limits in PRICED:
        players: dict[str, str | Path] = {"throttled": "champion:none"}
        for agent, start in (("tuned", "champion:none"), ("relabelled", None)):
            if start or limits.startswith("cap"):
                players[agent] = FOLDER / f"price-{game.partition(':')[2]}-{limits}-{agent}"
                if steps != ["score"]:
                    sparring.train(game, players[agent], start=start, limits=limits_file(limits), settings=settings)
        for (agent, player), bot in itertools.product(players.items(), BOTS):
            jobs[game, limits, agent, bot] = functools.partial(play, game, player, bot, limits, PRICE_GAMES)
    if steps != ["train"]:
        rows = fill_table("price_of_speed", jobs, ("game", "limits", "agent", "opponent"))
        if len(rows) == len(jobs):
            plot(rows)


def mean_score(rows: list[dict], game: str, limits: str, agent: str) -> tuple[float, float, float]:
    chosen = [row for row in rows if (row["game"], row["limits"], row["agent"]) == (game, limits, agent)]
    mean = sum(float(row["score"]) for row in chosen) / len(chosen)
    return mean, *wilson_interval(mean, sum(int(row["games"]) for row in chosen))


def plot(rows: list[dict]) -> None:
    panels = {
        "Most orders in five seconds, 8x8": (SMALL, {**{f"cap-{most}": str(most) for most in CAPS}, "none": "no cap"}),
        "Reaction delay, 8x8": (SMALL, {"delay": "0.3 s", "none": "none"}),
        "Camera, 16x16": (LARGE, {"camera": "8x8 cells", "none": "none"}),
    }
    lines = {
        "relabelled": ("lasting orders, from demos", "#009e73"),
        "tuned": ("the champion, fine-tuned", "#0072b2"),
        "throttled": ("the champion, throttled", "#d55e00"),
    }
    with matplotlib.rc_context(STYLE | {"svg.hashsalt": "sparring"}):
        figure = Figure((9, 3), layout="constrained")
        for axes, title in zip(figure.subplots(1, 3, sharey=True, width_ratios=(5, 2, 2)), panels, strict=True):
            game, labels = panels[title]
            for agent, (label, colour) in lines.items():
                shown = {name: text for name, text in labels.items() if agent != "relabelled" or name.startswith("cap")}
                if shown:
                    mean, low, high = zip(*(mean_score(rows, game, limits, agent) for limits in shown), strict=True)
                    axes.plot(list(shown.values()), mean, marker="o", color=colour, label=label)
                    axes.vlines(list(shown.values()), low, high, color=colour)
            axes.set(xlabel=title, ylim=(-0.03, 1.03), xmargin=0.15)
            axes.grid(axis="y", linewidth=0.3)
        figure.axes[0].set_ylabel("Score against three bots without limits")
        figure.axes[0].legend(loc="lower right")
        figure.savefig("docs/figures/price-of-speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    {"train": train, "ship": ship, "score": score, "price": price}[sys.argv[1]](sys.argv[2:])
