"""Does the microRTS agent build what its strategy z names?

Usage: python -m benchmarks.strategies [plain] [alphastar]
"""

import functools
import sys
import tempfile
from pathlib import Path

import numpy as np

import sparring
from benchmarks.common import RUNS, fill_table
from sparring.agents.strategy import order_built
from sparring.core.recording import read_recording
from sparring.games.registry import load_game

GAME, OPPONENT, GAMES = "microrts:16x16", "light_rush", 100
RECIPES = {
    "plain": (None, {"budget.steps": 12_000_000, "imitation.share": 0.3, "strategy.share": 0.75}),
    "alphastar": ("alphastar", {"budget.steps": 2_500_000, "imitation.share": 0.6, "league.snapshots": 4}),
}
KINDS = ("barracks", "light", "heavy", "ranged")
ASKED = (
    "(no z)",
    "nothing",
    "barracks+light+light+light+light",
    "barracks+heavy+heavy+heavy+heavy",
    "barracks+ranged+ranged+ranged+ranged",
    "barracks+heavy+ranged+ranged+ranged",
)


def _built(name, asked):
    recipe, settings = RECIPES[name]
    run = RUNS / "strategies" / name
    if not (run / "report.html").exists():
        sparring.train(GAME, run, recipe=recipe, settings=settings | {"compute.threads": 1, "measure.share": 0})
    player, game = str(run) if asked == "(no z)" else f"{run}(strategy={asked})", load_game(GAME)
    with tempfile.TemporaryDirectory() as folder:
        played = sparring.match(GAME, player, OPPONENT, games=GAMES, seed=2027, record=folder)
        recording = read_recording(Path(played.recordings[0]))
    replays, columns = (
        game.demonstrations(recording, False),
        [game.spec.events.index(f"{kind}_built") for kind in KINDS],
    )
    wanted, in_order = [KINDS.index(kind) for kind in asked.split("+") if kind in KINDS], 0
    for number, summary in enumerate(recording.games):
        seen = replays.examples(number)
        built = order_built(seen.tally[seen.seat == summary.players.index(player)][:, columns])
        # A game may be over before the whole order could be built.
        in_order += built[: len(wanted) or None] == wanted[: len(built)] and len(built) >= min(2, len(wanted))
    counts = {kind: played.events["a"][f"{kind}_built"] for kind in KINDS}
    return counts | {"in_order": "" if asked == "(no z)" else float(np.divide(in_order, GAMES)), "score": played.score}


if __name__ == "__main__":
    jobs = {
        (name, asked): functools.partial(_built, name, asked) for name in sys.argv[1:] or RECIPES for asked in ASKED
    }
    fill_table("strategies", jobs, ("agent", "asked"))
