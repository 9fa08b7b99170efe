"""The AlphaStar recipe on 16x16 microRTS: against the default recipe, under a strategy z, and with parts left out.

    python -m benchmarks.games.microrts.alphastar [strength] [following] [ablation] [speed]

Budgets are in decisions, so only `speed` needs an idle machine. Two processes may share the ablation.
"""

import functools
import sys
from pathlib import Path

import numpy as np

import sparring
from benchmarks.common import RUNS, fill_table, machine, write_table
from benchmarks.release import NOW, RELEASE, run_script
from benchmarks.runtime.scaling import LEAGUE, speed_in
from sparring.agents.policy import Policy
from sparring.agents.strategy import order_built
from sparring.games.registry import load_game
from sparring.play.match_batch import MatchBatch
from sparring.play.player import Player, options_for
from sparring.runs.players import find_player
from sparring.runs.run_folder import RunFolder

GAME, SEED = "microrts:16x16", 2027
RUN = {"default": (None, {"budget.steps": 20_000_000}), "alphastar": ("alphastar", {"budget.steps": 20_000_000})}
ARMS = {
    "whole": {},
    "no pointer": {"network.pointer": False},
    "no transformer": {"network.attention": 0},
    "no scatter": {"network.scatter": False},
    "no view of the opponent": {"learner.value_sees_opponent": False},
}
SHORT = {"budget.steps": 5_000_000, "compute.threads": 1, "league.snapshots": 4, "league.choose": "last"}
RUN |= {arm: ("alphastar", SHORT | own) for arm, own in ARMS.items()}


def trained(name):
    (recipe, settings), run = RUN[name], RUNS / "alphastar" / name.replace(" ", "-")
    if not (run / "report.html").exists() or RunFolder(run).read().final is None:
        sparring.train(GAME, run, recipe=recipe, settings=settings | {"measure.share": 0})
    return str(run)


def scored(name, opponent, games):
    rival = trained(opponent) if opponent in RUN else opponent
    played = sparring.match(GAME, trained(name), rival, games=games, seed=SEED)
    counts = {key: getattr(played, key) for key in ("games", "wins", "draws", "losses", "score")}
    return counts | dict(zip(("low", "high"), played.interval, strict=True))


def strength():
    pairs = [("alphastar", "default"), *((name, "light_rush") for name in ("alphastar", "default"))]
    fill_table("alphastar", {pair: functools.partial(scored, *pair, 400) for pair in pairs}, ("agent", "opponent"))


def ablation():
    jobs = {(arm, rival): functools.partial(scored, arm, rival, 400) for rival in ("default", "whole") for arm in ARMS}
    del jobs["whole", "whole"]
    fill_table("alphastar_ablation", jobs, ("arm", "opponent"))


class _OwnStrategies(Policy):
    """An agent with a z for each match."""

    def __init__(self, agent, z, columns):
        self._agent, self._z, self._columns = agent, z, columns
        self.memory_size, self.reads_entities = agent.memory_size, agent.reads_entities

    def act(self, turn, rows, out):
        matches, seats = turn.step.match[rows], turn.step.seat[rows]
        counts = turn.step.tally[matches, seats][:, self._columns]
        self._agent.act_on(turn, rows, self._agent.architecture.strategy.condition(self._z[matches], counts), out)


def played_under(run, games, seed):
    """For z drawn as often as the demos have them: each order asked for, what was built, and the score."""
    game, random = load_game(GAME), np.random.default_rng(seed)
    agent = find_player(game, str(run)).policy
    strategies, counts = zip(*RunFolder(Path(run)).read().strategies, strict=True)
    shape, z = agent.architecture.strategy, random.choice(np.int8(strategies), games, p=np.divide(counts, sum(counts)))
    columns, places = shape.columns(game.spec.events), np.arange(games)
    players, seat = [Player("agent", _OwnStrategies(agent, z, columns)), Player("light_rush")], places % 2
    table = MatchBatch(game.spec, game.matches(games, options_for(players)), games, random)
    for side in (0, 1):
        table.start(places[side::2], random.integers(1 << 62, size=len(places[side::2])), players[:: 1 - 2 * side])
    finished = [game.spec.events.index(event.replace("_begun", "_built")) for event in shape.events]
    built, before, score = [[] for _ in places], np.zeros((games, len(columns))), np.full(games, np.nan)
    while (going := np.isnan(score)).any():
        step, _ = table.step()
        now = step.tally[places, seat][:, finished]
        for place in np.flatnonzero((now != before).any(1) & going):
            built[place] += order_built((now - before)[[place]])
        score[step.ended], before = abs(seat - step.payoff)[step.ended], now
    return [(shape.order(own), done[: shape.length], won) for own, done, won in zip(z, built, score, strict=True)]


def followed(played):
    """In order: nothing was built out of turn, and at least two things were built, if as many were asked for."""
    kinds = {
        "any": lambda order: True,
        "nothing": lambda order: not order,
        "one kind": lambda order: order and len(set(order[1:])) <= 1,
        "mixed": lambda order: len(set(order[1:])) > 1,
    }
    for kind, fits in kinds.items():
        if own := [game for game in played if fits(game[0])]:
            kept = [built == order[: len(built)] and len(built) >= min(2, len(order)) for order, built, _ in own]
            whole, scores = [built == order for order, built, _ in own], [score for *_, score in own]
            shares = {"in_order": kept, "whole": whole, "score": scores}
            yield {"orders": kind, "games": len(own)} | {name: round(np.mean(x), 3) for name, x in shares.items()}


def following():
    write_table("alphastar_following", list(followed(played_under(trained("alphastar"), 1000, SEED))))


def speed():
    options, rows = {"recipe": "alphastar", "settings": {"imitation.share": 0.01}}, []
    for version in (RELEASE, NOW):
        rows.append({"version": version} | speed_in(run_script(version, LEAGUE, GAME, options, 20)))
    write_table("alphastar_speed", [row | {"machine": machine()} for row in rows])


if __name__ == "__main__":
    for part in sys.argv[1:] or ["strength", "following", "ablation"]:
        {"strength": strength, "following": following, "ablation": ablation, "speed": speed}[part]()
