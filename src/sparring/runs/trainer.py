"""Take a run from wherever it stands to the end of its budget: imitation, then the league."""

import contextlib
from collections.abc import Iterator

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.storage import load_agent, new_agent
from sparring.league.roster import found_league
from sparring.learning.demos import Demos
from sparring.learning.imitation import Imitator
from sparring.learning.imitation_loop import imitate
from sparring.learning.windows import Windows
from sparring.runs.checkpoints import Tensors
from sparring.runs.league_training import LeagueTraining, open_league
from sparring.runs.run_folder import START
from sparring.runs.session import Session
from sparring.runtime.runner import Crew, LocalCrew, warm_up

_IMITATOR = "imitation"
_FEWEST_BATCHES = 400  # A few epochs of a few games would be too few steps to learn anything.


def carry_on(session: Session, demos: Demos | None, cluster: str | None) -> None:
    """`cluster` is the address of Ray, if the league is to train there."""
    session.announce("preparing")
    start = new_agent(session.state.architecture, session.new_network().arrays())
    warm_up(start, session.game, session.recipe, session.workers)
    with _crew(session, start, cluster) as crew, session.running():
        if session.state.league is None:
            clones = _imitate(session, demos) if demos else {}
            style = session.recipe.imitation.start_from or next(iter(clones), "")
            if session.state.start is not None:
                style = f"({START})"
                clones[style] = load_agent(session.folder.agent_folder(START), session.game.spec)
            open_league(session, clones, style)
        assert session.state.league is not None
        LeagueTraining(session, session.state.league, crew).run()


@contextlib.contextmanager
def _crew(session: Session, start: Agent, cluster: str | None) -> Iterator[Crew]:
    if cluster is None:
        yield LocalCrew(session.game, session.recipe, session.workers)
        return
    from sparring.runtime.cluster.connection import connected

    with connected(cluster):
        from sparring.runtime.cluster.crew import ClusterCrew

        names = [member.name for member in found_league(session.recipe.league, []).learners()]
        with ClusterCrew(session.game, session.recipe, names, start) as crew:
            yield crew


def _imitate(session: Session, demos: Demos) -> dict[str, Agent]:
    """Train until the stage's share of the budget is spent, or its epochs are, whichever comes first."""
    state, settings = session.state, session.recipe.imitation
    imitator = Imitator(demos, session.new_network(), session.recipe, session.workers)
    if _IMITATOR in session.saved:
        imitator.descent.restore(session.saved[_IMITATOR])

    def progress(games: float) -> float:
        work = min(imitator.epochs_in(games) / settings.epochs, state.imitated_batches / _FEWEST_BATCHES)
        return max(session.spent / (settings.share * session.budget), work)

    def tensors() -> Tensors:
        return {_IMITATOR: imitator.descent.state()}

    def after_batch(batch: Windows) -> None:
        state.imitated_batches += 1
        session.advance("imitation", len(batch.rows), tensors)

    def after_round(games: int, losses: list[float]) -> None:
        state.imitated_games = games
        if losses:
            session.log("imitation", {"loss": float(np.mean(losses))})

    imitate(imitator, state.imitated_games, progress, session.random, after_batch, after_round)
    state.matching, state.strategies = imitator.held_out_matching(), imitator.strategies()
    session.log("held_out_accuracy", {name: found.accuracy for name, found in state.matching.items()})
    return imitator.clones()
