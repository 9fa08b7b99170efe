"""Losses to a perfect player, after two minutes of PettingZoo's tic-tac-toe.

Usage: python -m benchmarks.games.openspiel.tictactoe
"""

import functools

import sparring
from benchmarks.common import RUNS, fill_table

GAME, MINUTES, GAMES, SEEDS = "pettingzoo:pettingzoo.classic.tictactoe_v3", 2, 2000, (11, 12)
_LINES = [{0, 1, 2}, {3, 4, 5}, {6, 7, 8}, {0, 3, 6}, {1, 4, 7}, {2, 5, 8}, {0, 4, 8}, {2, 4, 6}]


@functools.cache
def _worth(mine, theirs, cell):
    """Of marking a cell, with best play afterwards: 1, 0 or -1."""
    mine |= {cell}
    if any(line <= mine for line in _LINES):
        return 1
    return -max((_worth(theirs, mine, reply) for reply in set(range(9)) - mine - theirs), default=0)


def perfect(observation, legal):
    """Any of the best moves, each as likely, so that it tries every line."""
    mine, theirs = (frozenset(observation["observation"][:, :, side].ravel().nonzero()[0].tolist()) for side in (0, 1))
    worths = {cell: _worth(mine, theirs, cell) for cell in legal}
    best = [cell for cell in legal if worths[cell] == max(worths.values())]
    return dict.fromkeys(best, 1 / len(best))


def measure(seed):
    run = sparring.train(GAME, RUNS / "tictactoe" / str(seed), minutes=MINUTES, seed=seed)
    played = sparring.match(
        GAME, run.agent, "python:benchmarks.games.openspiel.tictactoe:perfect", games=GAMES, seed=seed
    )
    return {"decisions": run.steps, **{key: getattr(played, key) for key in ("games", "distinct", "wins", "losses")}}


if __name__ == "__main__":
    fill_table("tictactoe", {(seed,): functools.partial(measure, seed) for seed in SEEDS}, ("seed",))
