"""Exact exploitability after a default run, beside OpenSpiel's NFSP given the same time.

Usage: python -m benchmarks.games.openspiel.poker [sparring] [nfsp]

The budgets are in minutes, so use an idle machine. NFSP runs on one core, and two of it may run at once.
"""

import functools
import sys

import sparring
from benchmarks.common import RUNS, fill_table
from benchmarks.games.openspiel import nfsp_peer

MINUTES = {"kuhn_poker": 1, "leduc_poker": 5}
SEEDS = {"kuhn_poker": (11, 12), "leduc_poker": (11, 12)}  # Used for no tuning.


def ours(game, seed):
    run = sparring.train(f"openspiel:{game}", RUNS / "poker" / f"{game}-{seed}", minutes=MINUTES[game], seed=seed)
    return {"decisions": run.steps, "exploitability": sparring.exploit(run.game, run.run).exploitability}


def peer(game, seed):
    exploitability, decisions = nfsp_peer.train(game, 60 * MINUTES[game], seed)
    return {"decisions": decisions, "exploitability": float(exploitability)}


if __name__ == "__main__":
    learners = {"sparring": ours, "nfsp": peer}
    jobs = {
        (game, name, seed): functools.partial(learners[name], game, seed)
        for name in sys.argv[1:] or learners
        for game in MINUTES
        for seed in SEEDS[game][: 1 if (name, game) == ("nfsp", "leduc_poker") else None]
    }
    fill_table("poker", jobs, ("game", "learner", "seed"))
