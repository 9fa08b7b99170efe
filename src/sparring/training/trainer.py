"""Take a run from wherever it stands to the end of its budget: imitation, then the league."""

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.policy import RandomPolicy
from sparring.errors import SparringError
from sparring.training.demos import Demos
from sparring.training.imitation import Imitator
from sparring.training.league_training import LeagueTraining, open_league
from sparring.training.learner import Learner
from sparring.training.recipe import RolloutSettings
from sparring.training.run_folder import Tensors
from sparring.training.session import Session

_IMITATOR = "imitation"
_FEWEST_BATCHES = 400  # A few epochs of a few games would be too few steps to learn anything.


def carry_on(session: Session, demos: Demos | None) -> None:
    _compile(session, demos)
    with session.running():
        if session.state.league is None:
            open_league(session, _imitate(session, demos) if demos else {})
        assert session.state.league is not None
        LeagueTraining(session, session.state.league).run()


def _compile(session: Session, demos: Demos | None) -> None:
    """Run a little of everything, so that a first run does not spend its budget in the compiler."""
    session.announce("preparing")
    if demos:
        demos.examples(0)
    tiny = session.recipe.model_copy(
        update={"rollout": RolloutSettings(matches=1, decisions=16 * session.workers.count)}
    )
    learner = Learner("", session.new_network(), None, session.game, tiny, session.workers, np.random.default_rng(0))
    learner.improve({"random": 1.0}, lambda _: RandomPolicy(), 0.0)


def _imitate(session: Session, demos: Demos) -> dict[str, Agent]:
    """Train until the stage's share of the budget is spent, or its epochs are, whichever comes first."""
    state, settings = session.state, session.recipe.imitation
    imitator = Imitator(demos, session.new_network(), settings, session.workers, session.recipe.seed)
    if _IMITATOR in session.saved:
        imitator.descent.restore(session.saved[_IMITATOR])

    def progress(games: float) -> float:
        work = min(imitator.epochs_in(games) / settings.epochs, state.steps / (_FEWEST_BATCHES * settings.batch))
        return max(session.spent / (settings.share * session.budget), work)

    def tensors() -> Tensors:
        return {_IMITATOR: imitator.descent.state()}

    while progress(state.imitated_games) < 1:
        examples, games = imitator.replay_next(state.imitated_games)
        batches = imitator.batches(examples, session.random)
        if not batches:
            raise SparringError("The demos hold no decisions: every game ends within its random opening.")
        losses = []
        for done, rows in enumerate(batches):
            if (reached := progress(state.imitated_games + games * done / len(batches))) >= 1:
                break
            losses.append(imitator.learn(examples, rows, reached))
            session.advance("imitation", len(rows), tensors)
        state.imitated_games += games
        if losses:
            session.log("imitation", {"loss": float(np.mean(losses))})
    state.accuracy = imitator.held_out_accuracy()
    session.log("held_out_accuracy", state.accuracy)
    return imitator.clones()
