"""Take a run from wherever it stands to the end of its budget: imitation, then the league."""

from collections import Counter

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.storage import load_agent
from sparring.learning.demos import Demos
from sparring.learning.imitation import Imitator
from sparring.learning.imitation_loop import imitate
from sparring.runs.checkpoints import Tensors
from sparring.runs.league_training import LeagueTraining, open_league
from sparring.runs.network_design import untrained
from sparring.runs.run_folder import START
from sparring.runs.training_session import TrainingSession
from sparring.runtime.group import Replicas
from sparring.runtime.learners import Learners

_IMITATOR = "imitation"
_FEWEST_BATCHES = 400  # A few epochs of a few games would be too few steps to learn anything.


def continue_run(session: TrainingSession, demos: Demos | None) -> None:
    state, recipe, games = session.state, session.recipe, session.games
    blank, precision = untrained(session.game, state.architecture, recipe), recipe.compute.precision
    learners = Learners(games, recipe, precision, [blank])
    imitators = games.group.replicate(Imitator, demos, blank, recipe, precision) if demos else None
    with session.running():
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
        return max(session.spent / (settings.share * session.budget), work)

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
