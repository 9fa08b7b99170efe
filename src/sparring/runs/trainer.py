"""Carry out a planned run: start its workers, imitate, train in the league, and measure the agent."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.storage import load_agent, save_agent
from sparring.core import stopping
from sparring.core.trust import trust
from sparring.learning.demos import Demos
from sparring.learning.imitation import Imitator
from sparring.learning.imitation_loop import imitate
from sparring.runs.agent_selection import FRESH, choose_agent
from sparring.runs.checkpoints import Tensors
from sparring.runs.hardware import workers_for
from sparring.runs.input_widening import has_hashes, save_hashes
from sparring.runs.league_measures import against_fixed_opponents, measure_panel
from sparring.runs.league_training import LeagueTraining, open_league
from sparring.runs.network_design import untrained
from sparring.runs.planning import Plan
from sparring.runs.players import NASH, find_player
from sparring.runs.run_folder import START, RunFolder, RunState
from sparring.runs.training_session import Progress, TrainingSession
from sparring.runtime.group import Replicas
from sparring.runtime.runner import Learners

_FIRST_SHARE = 0.75  # Of the time for closing measurements, the most that one of them takes.
_IMITATOR = "imitation"
_FEWEST_BATCHES = 400  # A few epochs of a few games would be too few steps to learn anything.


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
            if not has_hashes(folder.path):
                save_hashes(game, folder.path)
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


def continue_run(session: TrainingSession, demos: Demos | None) -> None:
    state, recipe, games = session.state, session.recipe, session.games
    blank, precision = untrained(session.game, state.architecture, recipe), recipe.compute.precision
    learners = Learners(games, recipe, precision, [blank])
    imitators = games.group.replicate(Imitator, demos, blank, recipe, precision) if demos else None
    with session.meter.running():
        if state.league is None:
            clones = _imitate(session, imitators) if imitators else {}
            style = recipe.imitation.start_from or next(iter(clones), "")
            if state.start is not None:
                style = f"({START})"
                clones[style] = load_agent(session.folder.agent_folder(START), session.game.spec)
            open_league(session, clones, style, blank)
        assert state.league is not None
        LeagueTraining(session, state.league, learners).run()
    learners.close()


def _added(counts: list[Counter[tuple[int, ...]]]) -> Counter[tuple[int, ...]]:
    return sum(counts, Counter())


def _imitate(session: TrainingSession, imitators: Replicas[Imitator]) -> dict[str, Agent]:
    """Train until the stage's share of the budget is spent, or its epochs are, whichever comes first."""
    state, settings = session.state, session.recipe.imitation
    if _IMITATOR in session.saved:
        imitators.call(Imitator.restore, session.saved[_IMITATOR])

    def progress(games: float) -> float:
        work = min(imitators.local.epochs_in(games) / settings.epochs, state.imitated_batches / _FEWEST_BATCHES)
        return max(session.meter.spent / (settings.share * session.meter.total), work)

    def tensors() -> Tensors:
        return {_IMITATOR: imitators.local.state()}

    def after_batch(examples: int) -> None:
        state.imitated_batches += 1
        session.advance("imitation", examples, tensors)

    def after_round(games: int, losses: list[float]) -> None:
        state.imitated_games = games
        if losses:
            session.log("imitation", {"loss": float(np.mean(losses))})

    imitate(imitators, state.imitated_games, progress, session.random, after_batch, after_round)
    state.matching = imitators.call(Imitator.held_out_matching)
    strategies = imitators.call(Imitator.strategies, merge=_added)
    state.strategies = [(list(z), count) for z, count in strategies.most_common()]
    session.log("held_out_accuracy", {name: found.accuracy for name, found in state.matching.items()})
    clones = imitators.local.clones()
    imitators.drop()
    return clones
