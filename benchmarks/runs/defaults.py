"""Each kind's defaults on each kind of game. Of these games, only goofspiel had a part in tuning them.

Usage: python -m benchmarks.runs.defaults

Every run has one thread and the same steps, so two of these may run at once.
"""

import dataclasses
import functools
import typing

import sparring
from benchmarks.common import RUNS, fill_table
from sparring.core.game_settings import GameSettings
from sparring.core.protocol import Kind
from sparring.games.registry import load_game

KINDS, SEEDS, GAMES = typing.get_args(Kind), (1, 2), 400
EXACT = {
    "openspiel:liars_dice(dice_sides=4)": 2_000_000,
    "openspiel:goofspiel(num_cards=4,imp_info=True)": 1_500_000,
    "openspiel:nim(pile_sizes=2;3;5)": 500_000,
}
PLAYED = {
    "openspiel:othello": 700_000,
    "pettingzoo:magent2.environments.battle_v4(map_size=12,max_cycles=60)": 200_000,  # Needs `pip install magent2`.
}


def _game(name, kind=None):
    game = load_game(name, GameSettings(workers=0) if name.startswith("pettingzoo:") else None)
    game.spec = dataclasses.replace(game.spec, kind=kind or game.spec.kind)
    return game


def _agent(name, kind, seed):
    folder = RUNS / "defaults" / f"{[*EXACT, *PLAYED].index(name)}-{kind}-{seed}"
    settings = {"budget.steps": (EXACT | PLAYED)[name], "compute.threads": 1, "measure.share": 0}
    if not (folder / "report.html").exists():
        sparring.train(_game(name, kind), folder, seed=seed, settings=settings)
    return folder


def measure(name, seed):
    """Exact exploitability; or in a larger game, the score against the agent of the game's own kind."""
    game = _game(name)
    agents = {kind: _agent(name, kind, seed) for kind in KINDS}
    if name in EXACT:
        figures = {kind: sparring.exploit(game, agent).exploitability for kind, agent in agents.items()}
    else:
        own = agents.pop(game.spec.kind)
        scores = {kind: sparring.match(game, agent, own, games=GAMES).score for kind, agent in agents.items()}
        figures = {kind: scores.get(kind, "") for kind in KINDS}
    return {"kind": game.spec.kind, "measure": "exploitability" if name in EXACT else "score", **figures}


if __name__ == "__main__":
    jobs = {(name, seed): functools.partial(measure, name, seed) for seed in SEEDS for name in EXACT | PLAYED}
    fill_table("defaults", jobs, ("game", "seed"))
