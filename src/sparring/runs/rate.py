"""The `rate` command as a function."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sparring.agents.storage import load_agent, read_card
from sparring.core import stopping
from sparring.core.arguments import MAX_GAMES, check_count, seeded
from sparring.core.errors import SparringError
from sparring.core.limited import under_limits
from sparring.core.outputs import check_writable
from sparring.core.plugins import plugin_for
from sparring.core.protocol import Game
from sparring.core.trust import require_trust, trust
from sparring.core.user_code import need_extra
from sparring.games.registry import load_game
from sparring.league.payoffs import Payoffs
from sparring.league.standings import Standings, panel
from sparring.measure.nash import nash_mixture
from sparring.play.player import Player
from sparring.runs.run_folder import RunFolder, RunState
from sparring.runs.tournament import Tournament, round_robin, start_tournament_workers

_GAMES_BETWEEN_RUNS = 20


@dataclass(frozen=True)
class RatingReport:
    game: str
    run: str
    ratings: dict[str, dict[str, Any]]  # By player: Elo above the first snapshot, its interval, and its games.
    nash: dict[str, float]
    forgetting: float | None  # The last snapshot's lowest score against its past selves.
    forgotten: str | None  # Which that is.
    relative_performance: float | None  # Of this run's players against another run's. 0.5 is parity.


def game_of(state: RunState, game: str | Game | None) -> Game:
    if game is None and plugin_for(state.game) is None:
        raise SparringError(f"{state.game} is no installed game. Install its plug-in, or give its object as `game`.")
    if game is None:
        require_trust(state.game, "--game")
    loaded = under_limits(load_game(game or state.game, state.recipe.game), state.limits)
    trust(loaded.spec.name)
    if loaded.spec.variant != state.variant:
        raise SparringError(f"This is a run of {state.game}, and {loaded.spec.name} now plays differently.")
    return loaded


def players_of(folder: RunFolder, game: Game, names: Sequence[str], prefix: str = "") -> list[Player]:
    paths = {prefix + name: folder.agent_folder(name) for name in names}
    return [Player(name, load_agent(path, game.spec), limits=read_card(path).limits) for name, path in paths.items()]


def rate(
    run: str | Path,
    *,
    games: int | None = None,
    against: str | Path | None = None,
    seed: int = 0,
    game: str | Game | None = None,
) -> RatingReport:
    """Refit a run's ratings from its stored results. With `games`, first bring every pair up to that many.

    `against` is another run, to find the relative population performance. `game` is needed only if the run's own name
    for it no longer finds it.
    """
    need_extra("scipy", "train")
    folder, random = RunFolder(Path(run).expanduser()), seeded(seed)
    state, league = folder.read_league()
    if games is not None:
        check_count("number of games", games, 1, MAX_GAMES)
    if games is not None or (not league.results.records and len(league.frozen()) > 1):
        check_writable(folder.path)
        loaded, kept = (
            game_of(state, game),
            f"The games so far are stored in {folder.path}. The same command plays the rest.",
        )
        with (
            stopping.on_stop(lambda: stopping.Stopped(kept)),
            folder.locked(),
            start_tournament_workers(loaded) as workers,
        ):
            state, league = folder.read_league()
            names = [member.name for member in panel(league)]
            # The same seed must not give the same games again.
            fresh = np.random.default_rng([seed, int(Standings.of(league).games.sum()), state.steps])
            tournament = Tournament(workers, fresh, state.recipe.rollout.cutoff_seconds)
            try:
                tournament.fill(
                    league.results, round_robin(players_of(folder, loaded, names)), games or _GAMES_BETWEEN_RUNS
                )
            finally:
                with stopping.deferred():
                    folder.save(state)
    standings, relative = Standings.of(league), None
    if against is not None:
        other = RunFolder(Path(against).expanduser())
        relative = _relative_performance(game_of(state, game), folder, other, games or _GAMES_BETWEEN_RUNS, random)
    last = league.members[league.frozen("main")[-1].learner or ""]
    worst = standings.forgetting([snapshot.name for snapshot in league.snapshots_of(last)])
    forgotten, forgetting = list(worst.values())[-1] if worst else (None, None)
    ratings = {
        name: {"rating": elo, "interval": (elo - margin, elo + margin), "games": None if standings.is_exact else count}
        for name, elo, margin, count in zip(
            standings.names,
            *(part.tolist() for part in (*standings.ratings, standings.games.sum(1).astype(int))),
            strict=True,
        )
    }
    return RatingReport(state.game, str(folder.path), ratings, standings.nash(), forgetting, forgotten, relative)


def _relative_performance(
    game: Game, first: RunFolder, second: RunFolder, games: int, random: np.random.Generator
) -> float:
    ours, theirs = (
        players_of(folder, game, [member.name for member in panel(folder.read_league()[1])], prefix)
        for folder, prefix in [(first, "a-"), (second, "b-")]
    )
    results = Payoffs()
    with start_tournament_workers(game) as workers:
        Tournament(workers, random).fill(results, list(itertools.product(ours, theirs)), games)
    return nash_mixture(np.array([[results.score(a.name, b.name) for b in theirs] for a in ours]))[1]
