"""Test the criticisms of OpenAI Five on the MOBA: shaping, the horizon and team spirit, at equal steps.

    python -m benchmarks.games.moba.ablation [plot]

Runs use one thread each, so start two of these. They resume.
"""

import functools
import sys

import numpy as np
from matplotlib.figure import Figure

import sparring
from benchmarks.common import RUNS, fill_table, mean_and_margin, read_table, save_figure
from sparring.agents.policy import Policy
from sparring.games.moba import choices, tables
from sparring.games.moba.game import Moba
from sparring.play.contest import alternating_pairings, play_contest
from sparring.runs.players import find_player, load_game_for

STEPS, SEEDS, SNAPSHOTS, GAMES = 3_000_000, (0, 1, 2), 6, 100
WEIGHTS = Moba("1v1").recipe_defaults["reward"]["weights"]


def horizon(seconds):
    return {"learner.horizon_seconds": seconds, "learner.final_horizon_seconds": None}


def spirit(share):
    return {"reward.team_spirit": share, "reward.final_team_spirit": None}


ARMS = {
    "shaped": ("moba:1v1", {}),
    "win only": ("moba:1v1", {f"reward.weights.{event}": 0 for event in WEIGHTS} | horizon(None)),
    "5 s": ("moba:1v1", horizon(5)),
    "30 s": ("moba:1v1", horizon(30)),
    "180 s": ("moba:1v1", horizon(180)),
    "whole game": ("moba:1v1", horizon(None)),
    "spirit scheduled": ("moba", {}),
    "spirit 0": ("moba", spirit(0)),
    "spirit 1": ("moba", spirit(1)),
}
HORIZONS = ("5 s", "30 s", "180 s", "whole game")


def folder(arm, seed):
    return RUNS / "five" / f"{arm.replace(' ', '-')}-{seed}"


def train(arm, seed):
    game, changes = ARMS[arm]
    common = {"budget.steps": STEPS, "compute.threads": 1, "league.snapshots": SNAPSHOTS, "measure.share": 0}
    report = sparring.train(
        game,
        folder(arm, seed),
        seed=seed,
        settings=common | {"coach.share": 0} | changes,
    )
    return {"steps": report.steps, "game_hours": report.game_seconds / 3600}


def against_scripted(arm, seed, snapshot):
    """The shaped return is the default table's, undiscounted and without the win: own events less the opponent's."""
    found = sparring.match(ARMS[arm][0], folder(arm, seed) / f"agents/main-{snapshot:03}", "scripted", games=GAMES)
    own, other = found.events["a"], found.events["b"]
    shaped = sum(weight * (own[event] - other[event]) for event, weight in WEIGHTS.items())
    return {"score": found.score, "shaped_return": shaped, "relics": own["relic"], "seconds": found.game_seconds}


def against_the_default(arm, seed):
    """Against the default recipe's runs with the other seeds."""
    game, default = ARMS[arm][0], "spirit scheduled" if "spirit" in arm else "shaped"
    rivals = [folder(default, other) for other in SEEDS if other != seed]
    found = [sparring.match(game, folder(arm, seed), rival, games=GAMES) for rival in rivals]
    return {"score": np.mean([f.score for f in found]), "relics": np.mean([f.events["a"]["relic"] for f in found])}


class Shopper(Policy):
    """An agent that may never wish for a relic, or must whenever it can once it has this many items."""

    def __init__(self, agent, after):
        self._agent, self._after, self.memory_size = agent, after, agent.memory_size

    def act(self, turn, rows, out):
        step, relic = turn.step, choices.WISH + tables.RELIC
        mask = step.mask.copy()
        is_due = mask[:, relic] & (step.tally[step.match, step.seat, turn.spec.events.index("item")] >= self._after)
        mask[is_due], mask[:, relic] = False, is_due
        self._agent.act(turn._replace(step=step._replace(mask=mask)), rows, out)


def worth_of_the_relic(after, seed):
    name, random = str(folder("shaped", seed)), np.random.default_rng(seed)
    game = load_game_for("moba:1v1", [name], [])
    player = find_player(game, name)
    saver, spender = (player._replace(policy=Shopper(player.policy, count)) for count in (after, 99))
    results = play_contest(game, alternating_pairings(saver, spender, 4 * GAMES, random), random).results
    return {"score": float(np.mean([result.score for result in results]))}


def jobs(function, keys):
    return {key: functools.partial(function, *key) for key in keys}


def measure():
    runs = [(arm, seed) for arm in ARMS for seed in SEEDS]
    if len(fill_table("five_runs", jobs(train, runs), ("arm", "seed"))) < len(runs):
        return
    snapshots = [(*run, snapshot) for run in runs for snapshot in range(1, SNAPSHOTS + 1)]
    fill_table("five_curves", jobs(against_scripted, snapshots), ("arm", "seed", "snapshot"))
    fill_table("five_rivals", jobs(against_the_default, runs), ("arm", "seed"))
    plans = [(after, seed) for after in (0, 1, 3) for seed in SEEDS]
    fill_table("five_relic", jobs(worth_of_the_relic, plans), ("after_items", "seed"))


def curve(arm, column):
    """[seeds, snapshots]"""
    rows = [row for row in read_table("five_curves") if row["arm"] == arm]
    return np.array([float(row[column]) for row in rows]).reshape(len(SEEDS), SNAPSHOTS)


def plot():
    figure = Figure((10, 5.6), layout="constrained")
    axes = figure.subplots(2, 3)
    panels = [
        ("Reward (1v1)", ("shaped", "win only"), "score"),
        ("Team spirit (3v3)", ("spirit 0", "spirit scheduled", "spirit 1"), "score"),
        ("Horizon (1v1): the late item", HORIZONS, "relics"),
        ("Horizon (1v1): wins", HORIZONS, "score"),
        ("Horizon (1v1): shaped return", HORIZONS, "shaped_return"),
    ]
    labels = {"score": "Score against scripted", "relics": "Relics a game", "shaped_return": "Shaped return"}
    steps, colours = np.arange(1, SNAPSHOTS + 1) * STEPS / SNAPSHOTS / 1e6, ("#0072b2", "#d55e00", "#009e73", "#cc79a7")
    for axis, (title, arms, column) in zip(axes.flat, panels, strict=False):
        for arm, colour in zip(arms, colours, strict=False):
            values = curve(arm, column)
            axis.plot(steps, values.mean(0), color=colour, label=arm)
            axis.fill_between(steps, values.min(0), values.max(0), color=colour, alpha=0.15, linewidth=0)
        axis.set(title=title, xlabel="Million decisions", ylabel=labels[column])
        if arms != HORIZONS:
            axis.legend(frameon=False)
    for arm, colour in zip(HORIZONS, colours, strict=True):
        axes[1, 2].scatter(curve(arm, "shaped_return"), curve(arm, "score"), color=colour, s=14, label=arm)
    axes[1, 2].set(title="Each snapshot", xlabel=labels["shaped_return"], ylabel=labels["score"])
    axes[1, 2].legend(title="Horizon")
    for arm in ARMS:
        rivals = [row for row in read_table("five_rivals") if row["arm"] == arm]
        finals = [mean_and_margin(curve(arm, column)[:, -1]) for column in ("score", "shaped_return", "relics")]
        print(arm, *finals, mean_and_margin(row["score"] for row in rivals), sep=" | ")
    return figure


if __name__ == "__main__":
    save_figure("five-ablation", plot) if sys.argv[1:] == ["plot"] else measure()
