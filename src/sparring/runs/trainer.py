"""Carry out a planned run: start its workers, train, and measure its agent."""

from collections.abc import Callable

from sparring.agents.storage import save_agent
from sparring.core import stopping
from sparring.core.trust import trust
from sparring.runs.agent_selection import FRESH, choose_agent
from sparring.runs.hardware import workers_for
from sparring.runs.input_widening import has_marks, save_marks
from sparring.runs.league_measures import against_fixed_opponents, measure_panel
from sparring.runs.planning import Plan
from sparring.runs.players import NASH, find_player
from sparring.runs.run_folder import START, RunFolder, RunState
from sparring.runs.stages import continue_run
from sparring.runs.training_session import Progress, TrainingSession

_FIRST_SHARE = 0.75  # Of the time for closing measurements, the most that one of them takes.


def carry_out(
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
        with folder.training(state, stored, resumes=bool(plan.resumes)):
            if on_progress:
                on_progress(Progress.preparing(state))
            if not has_marks(folder.path):
                save_marks(game, folder.path)
            if first:
                save_agent(first, game, folder.agent_folder(START))
            session = TrainingSession(shared_game(), folder, state, plan.opponents, on_progress)
            continue_run(session, demos)
            try:
                return state, _measure(session)
            finally:
                with stopping.deferred():
                    folder.save(state)


def _measure(session: TrainingSession) -> str:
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
