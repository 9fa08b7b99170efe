"""The `levels` command as a function."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.storage import load_agent, save_agent
from sparring.core import stopping
from sparring.core.arguments import MAX_GAMES, check_count, seeded
from sparring.core.outputs import check_empty, filling
from sparring.core.protocol import Game
from sparring.core.user_code import need_extra
from sparring.league.payoffs import Payoffs
from sparring.league.selection import best_snapshot
from sparring.league.standings import Standings, panel
from sparring.measure.ratings import evenly_spaced
from sparring.play.player import Player
from sparring.runs.export import add_graph
from sparring.runs.rate import game_of
from sparring.runs.run_folder import RunFolder
from sparring.runs.tournament import Tournament, round_robin, start_tournament_workers

_MOST_LEVELS = 20
_MOST_SNAPSHOTS = 12
# A run learns most of what it knows between its first two snapshots. Looser play fills that gap.
_TEMPERATURES = np.geomspace(0.5, 64, 22).round(2).tolist()
_SCOUTING_PAIRS_EACH = 4


@dataclass(frozen=True)
class LevelsReport:
    game: str
    levels: list[dict[str, Any]]  # Weakest first: agent, source, temperature, rating, interval, score_against_previous.


def levels(
    run: str | Path, count: int, out: str | Path, *, games: int = 200, seed: int = 0, game: str | Game | None = None
) -> LevelsReport:
    """Copy agents of evenly spaced rating to `out`, from the run's weakest play up to its agent.

    The ratings that are reported come from `games` further games for each pair, which had no part in the choice.
    """
    need_extra("scipy", "train")
    check_count("number of levels", count, 2, _MOST_LEVELS)
    check_count("number of games", games, 2, MAX_GAMES)
    folder, random = RunFolder(Path(run).expanduser()), seeded(seed)
    (state, league), destination = folder.read_league(), check_empty(out)
    loaded, best = game_of(state, game), best_snapshot(league, state.recipe.league).name
    mains = [member.name for member in panel(league) if member.role == "main"]
    sources = dict.fromkeys([*mains[:: -(-len(mains) // _MOST_SNAPSHOTS)], best])
    agents = {name: load_agent(folder.agent_folder(name), loaded.spec) for name in sources}
    agents = {
        f"{best} {t}": agents[best].at_temperature(t) for t in _TEMPERATURES[::-1] if t > agents[best].temperature
    } | agents
    paths: list[Path] = []

    def stopped() -> stopping.Stopped:
        kept = f"The levels are in {destination}, weakest first. Their last games were not played, so they are unrated."
        return stopping.Stopped(kept if paths else f"The levels had not been chosen yet. {stopping.NOTHING_KEPT}")

    with stopping.on_stop(stopped), start_tournament_workers(loaded) as workers:
        tournament = Tournament(workers, random, state.recipe.rollout.cutoff_seconds)
        chosen = _choose(tournament, agents, best, count, games)
        with stopping.deferred(), filling(destination):
            for level, name in enumerate(chosen, 1):
                paths.append(destination / f"level-{level:0{len(str(count))}}")
                save_agent(agents[name], loaded, paths[-1])
        for path in paths:
            add_graph(path, loaded)
        results, players = Payoffs(), [Player(name, agents[name], limits=loaded.spec.limits) for name in chosen]
        tournament.fill(results, [pair for gap in (1, 2) for pair in zip(players[gap:], players, strict=False)], games)
    standings, rows = Standings(chosen, results, chosen[0]), []
    for level, (name, elo, margin) in enumerate(
        zip(chosen, *(part.tolist() for part in standings.ratings), strict=True)
    ):
        rows.append(
            {
                "agent": str(paths[level]),
                "source": name.split()[0],
                "temperature": agents[name].temperature,
                "rating": elo,
                "interval": (elo - margin, elo + margin),
                "score_against_previous": float(standings.measured[level, level - 1]) if level else None,
            }
        )
    return LevelsReport(loaded.spec.name, rows)


def _choose(tournament: Tournament, agents: dict[str, Agent], best: str, count: int, games: int) -> list[str]:
    """Rate everyone roughly; then, twice, play more games between near equals, which say the most."""
    results, names = Payoffs(), list(agents)
    for share in (0.05, 0.15, 0.3):
        players = [Player(name, agents[name], limits=tournament.game.spec.limits) for name in names]
        tournament.fill(results, round_robin(players, _SCOUTING_PAIRS_EACH * len(players)), max(2, int(share * games)))
        ratings = dict(zip(names, Standings(names, results, best).ratings.elo.tolist(), strict=True))
        names = sorted(names, key=ratings.__getitem__)
    others = [name for name in names if name != best]
    below = list(itertools.takewhile(lambda name: ratings[name] < 0, others))
    pool = [*(below if len(below) >= count - 1 else others[: count - 1]), best]
    picked = [pool[index] for index in evenly_spaced(np.array([ratings[name] for name in pool]), count)]
    return [*[name for name in picked if name != best][: count - 1], best]
