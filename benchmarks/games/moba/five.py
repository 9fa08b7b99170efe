"""The `five` recipe's other figures. Name the parts to run:

    python -m benchmarks.games.moba.five champion coach stepping big_game battle microrts

`battle` needs magent2. It and `stepping` are timed, and need a core to themselves.
"""

import functools
import sys
import time
from unittest import mock

import numpy as np

import sparring
from benchmarks.common import RUNS, fill_table, write_table
from sparring.games.moba.matches import MobaMatches
from sparring.games.pettingzoo.episodes import ParallelEpisode
from sparring.measure.scores import Z_95, wilson_interval
from sparring.play.contest import alternating_pairings, play_contest
from sparring.runs.players import find_players, load_game_for

FOLDER = RUNS / "five"
BATTLE = "pettingzoo:magent2.environments.battle_v4(map_size=16)"
SEED = 7  # Of the games that are measured. Settings were chosen on others.


def champion():
    def against(game, player, opponent):
        found = sparring.match(game, player, opponent, games=200, seed=SEED)
        return {
            "score": found.score,
            "low": found.interval[0],
            "high": found.interval[1],
            "seconds": found.game_seconds,
        }

    pairs = [("scripted", "random"), ("champion", "scripted")]
    keys = [(f"moba:{size}", *pair) for size in ("1v1", "3v3", "5v5") for pair in pairs]
    fill_table("five_champion", {key: functools.partial(against, *key) for key in keys}, ("game", "a", "b"))


def rate_of(game_name, player, opponent, coach):
    """The first player's count of the coached event a minute, and its standard error."""
    game, random = load_game_for(game_name, [player, opponent], []), np.random.default_rng(SEED)
    fixtures = alternating_pairings(*find_players(game, [player, opponent], None, coach), 200, random)
    results = play_contest(game, fixtures, random).results
    counts = np.array([result.counts[0, game.spec.events.index(coach.partition("=")[0])] for result in results], float)
    minutes = np.array([result.seconds / 60 for result in results])
    rate = float(counts.sum() / minutes.sum())
    error = float((counts - rate * minutes).std(ddof=1) / minutes.mean() / len(results) ** 0.5)
    return {"a_minute": rate, "margin": Z_95 * error, "score": float(np.mean([result.score for result in results]))}


def coached(table, game, player, opponents, orders):
    keys = [(opponent, order) for opponent in opponents for order in orders]
    fill_table(table, {key: functools.partial(rate_of, game, player, *key) for key in keys}, ("opponent", "coach"))


def coach():
    orders = [f"{event}={times}" for event in ("last_hit", "death") for times in (0, 1, 3)]
    coached("five_coach", "moba", "champion", ["scripted", "champion"], orders)


def microrts():
    settings = {"budget.steps": 6_000_000, "compute.threads": 1}
    settings |= {"reward.weights.resource_returned": 0.1, "reward.weights.order": -0.01}
    run = sparring.train("microrts", FOLDER / "microrts", recipe="five", settings=settings).run
    orders = [f"{event}={times}" for event in ("resource_returned", "order") for times in (0, 3)]
    coached("five_microrts", "microrts", run, ["worker_rush"], orders)


def stepping():
    """On one thread, so that the times add up."""
    spent, step = [], MobaMatches.step

    def timed(matches, actions):
        began = time.perf_counter()
        found = step(matches, actions)
        spent.append((time.perf_counter() - began) * (len(matches.seconds) == 64))  # Only the rollouts' batch.
        return found

    settings = {"budget.steps": 1_000_000, "compute.threads": 1, "league.snapshots": 1, "measure.share": 0}
    with mock.patch.object(MobaMatches, "step", timed):
        report = sparring.train("moba", FOLDER / f"stepping-{time.time_ns()}", settings=settings)
    row = {"steps_a_second": round(report.steps / report.seconds), "stepping": round(sum(spent) / report.seconds, 3)}
    write_table("five_stepping", [row])


def big_game():
    settings = {"budget.steps": 4_000_000, "compute.threads": 1, "league.snapshots": 6}
    run = sparring.train("moba:5v5", FOLDER / "5v5", settings=settings).run
    rows = [{"name": name} | row for name, row in sorted(sparring.rate(run, games=20).ratings.items())]
    table = [
        {"name": r["name"], "elo": round(r["rating"]), "margin": round(r["interval"][1] - r["rating"])} for r in rows
    ]
    write_table("five_5v5", table)


def battle():
    report = sparring.train(
        BATTLE, FOLDER / "battle", recipe="five", minutes=10, settings={"compute.threads": 1, "game.workers": 0}
    )
    leads, advance = {}, ParallelEpisode._advance

    def counting(episode, actions):
        """Survivors are counted in magent2's own world."""
        advance(episode, actions)
        world = episode._env.unwrapped
        red, blue = (world.env.get_num(handle) for handle in world.handles)
        leads[id(episode)] = red - blue

    game, random = load_game_for(BATTLE, [report.agent], [{"game.workers": 0}]), np.random.default_rng(SEED)
    ahead = 0
    with mock.patch.object(ParallelEpisode, "_advance", counting):
        for fixture in alternating_pairings(*find_players(game, [report.agent, "random"], None, None), 200, random):
            leads.clear()
            play_contest(game, [fixture], random)
            ahead += (1 - 2 * fixture.side) * leads.popitem()[1] > 0
    low, high = wilson_interval(ahead / 200, 200)
    write_table(
        "five_battle", [{"steps": report.steps, "ahead": ahead / 200, "low": round(low, 3), "high": round(high, 3)}]
    )


if __name__ == "__main__":
    for part in sys.argv[1:]:
        globals()[part]()
