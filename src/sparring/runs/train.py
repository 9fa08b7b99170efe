"""The `train` command as a function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.agents.storage import save_agent
from sparring.core import stopping
from sparring.core.arguments import as_paths
from sparring.core.errors import SparringError
from sparring.core.protocol import Game
from sparring.core.trust import trust
from sparring.runs.choice import FRESH, choose_agent
from sparring.runs.grafts import has_marks, save_marks
from sparring.runs.graphs import add_graph
from sparring.runs.hardware import workers_for
from sparring.runs.league_measures import against_fixed_opponents, measure_panel
from sparring.runs.planning import Plan, Request, plan_run
from sparring.runs.players import NASH, find_player
from sparring.runs.recipe_files import flatten, read_recipe_file, user_layers
from sparring.runs.report import report
from sparring.runs.run_folder import START, RunFolder, RunState
from sparring.runs.session import Progress, Session
from sparring.runs.trainer import carry_on
from sparring.runs.verdict import Outcome, verdict_of
from sparring.runtime.cluster.connection import check_address

_FIRST_SHARE = 0.75  # Of the time for closing measurements, the most that one of them takes.


@dataclass(frozen=True)
class TrainingReport:
    game: str
    run: str
    agent: str  # The run's agent, as a player: its folder, or the run's Nash mixture.
    report: str  # The HTML file.
    steps: int
    seconds: float
    game_seconds: float
    players: int
    accuracy: dict[str, float]  # Of imitation on held-out games, by style and by rating.
    matching: dict[str, dict[str, Any]]  # The same, with each one's interval and number of decisions.
    scores: dict[str, dict[str, Any]]  # By fixed opponent: score, interval and games.
    exploitability: float | None  # Exact, where the game is small enough to work it out at once.
    verdict: Outcome
    finding: str  # The verdict in words, with its evidence.
    advice: str  # What to do next.
    passed_over: str | None  # The snapshot that the league preferred, if the run's agent measured better.


def train(
    game: str | Game,
    out: str | Path,
    *,
    recipe: str | Path | None = None,
    demos: str | Path | Sequence[str | Path] | None = None,
    start: str | Path | None = None,
    limits: str | Path | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    ray: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> TrainingReport:
    """Imitate, then harden in a league; or resume the run in `out`, which keeps whatever is not given again.

    `demos` defaults to the game's own; pass an empty list for none. `start` is an agent to fine-tune, or `random` for
    none; with one, the demos only give the league its anchors.
    `minutes` is the run's total. `settings` has dotted recipe keys. `ray` is a cluster's address, or `local`.
    On Ctrl-C the run is saved before KeyboardInterrupt is raised.
    """
    folder = RunFolder(Path(out).expanduser())
    with stopping.on_stop(lambda: _stopped(folder)):
        names = None if demos is None else [str(path.resolve()) for path in as_paths(demos)]
        layers = user_layers(recipe, minutes, seed, settings)
        request = Request(
            game, layers, str(recipe) if recipe else None, names, None if start is None else str(start), limits
        )
        if ray is not None:
            check_address(ray)
        stored = folder.read_if_started()
        plan = plan_run(request, folder, stored)
        keys = sorted(set(flatten(read_recipe_file(str(recipe)))) - set(flatten(settings or {}))) if recipe else None
        state, agent = _carry_out(plan, folder, stored, keys, ray, on_progress)
        page = report(folder.path, force=True)
        add_graph(folder.best_agent_folder(), plan.game)
    assert state.league and state.final
    verdict = verdict_of(state)
    return TrainingReport(
        game=plan.game.spec.name,
        run=str(folder.path),
        agent=agent,
        report=page,
        steps=state.steps,
        seconds=state.seconds,
        game_seconds=state.game_seconds,
        players=len(state.league.members),
        accuracy={name: found.accuracy for name, found in state.matching.items()},
        matching={name: found._asdict() for name, found in state.matching.items()},
        scores={name: score._asdict() for name, score in state.final.scores.items()},
        exploitability=state.final.exploitability,
        verdict=verdict.outcome,
        finding=verdict.finding,
        advice=verdict.advice,
        passed_over=state.choice.passed_over if state.choice else None,
    )


def _stopped(folder: RunFolder) -> stopping.Stopped:
    if not (folder.exists() and (state := folder.read()).steps):
        return stopping.Stopped("Training had not begun. Run the same command again to start.")
    page = f" Its report so far is {report(folder.path, force=True)}." if state.league else ""
    kept = f"The run is saved in {folder.path}, after {state.steps:,} decisions.{page}"
    return stopping.Stopped(f"{kept} Run the same command again to resume.")


def _carry_out(
    plan: Plan,
    folder: RunFolder,
    stored: RunState | None,
    recipe_keys: list[str] | None,
    ray: str | None,
    on_progress: Callable[[Progress], None] | None,
) -> tuple[RunState, str]:
    """The finished run's state, and its agent as a player's name."""
    game = plan.game
    # The workers start up while the demos are read.
    with workers_for(game, plan.recipe, plan.sized, ray) as (recipe, shared_game):
        state, demos, first = plan.first_state(recipe)
        if recipe_keys is not None:
            state.recipe_keys, state.recipe_name = recipe_keys, plan.recipe_name
        for name in (game.spec.name, *recipe.measure.opponents):
            trust(name)
        with folder.locked():
            if folder.read_if_started() != stored:
                raise SparringError(f"Another process has just changed {folder.path}. Run the command again.")
            if stored and not plan.resumes:
                folder.clear()
            folder.save(state)
            if on_progress:
                on_progress(Progress.preparing(state))
            if not has_marks(folder.path):
                save_marks(game, folder.path)
            if first:
                save_agent(first, game, folder.agent_folder(START))
            session = Session(shared_game(), folder, state, plan.opponents, on_progress)
            carry_on(session, demos)
            try:
                return state, _measure(session)
            finally:
                with stopping.deferred():
                    folder.save(state)


def _measure(session: Session) -> str:
    """Settle the run's agent, score it, and rate the league. The scores matter most, so they come first."""
    state, folder, league, deadline = session.state, session.folder, session.state.league, session.closing()
    assert league is not None
    is_new, first = state.finished_at != state.steps, deadline and deadline.share(_FIRST_SHARE)
    if state.recipe.league.choose == "nash":  # The ratings decide who the agent is.
        if is_new:
            measure_panel(session, league, first)
        state.finished_at = state.steps
        folder.save(state)
        agent = f"{NASH}{folder.path}" if league.results.records else str(folder.best_agent_folder())
        state.final = against_fixed_opponents(session, find_player(session.game, agent), deadline, final=True)
        state.final.name = "nash"
        return agent
    if state.choice and state.final:
        player = session.frozen_player(state.final.name)
        state.final = against_fixed_opponents(
            session, player, first, final=True, attempt=bool(state.choice.passed_over) * FRESH
        )
    else:
        state.final, state.choice = choose_agent(session, league, first)
    # Rating adds games between snapshots, which must not put another in the place of the one that was just scored.
    league.chosen = state.final.name
    if is_new:
        measure_panel(session, league, deadline)
    state.finished_at = state.steps
    return str(folder.agent_folder(state.final.name))
