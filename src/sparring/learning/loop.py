"""One decision's way from the game to the gradient. docs/architecture.md explains each step."""

from sparring.learning.learner import Learner
from sparring.play.actor import Actor, Rollout, RolloutPlan
from sparring.play.experience import Experience


def collect(actor: Actor, plan: RolloutPlan) -> Rollout:
    actor.begin(plan)
    while not actor.is_full:
        step = actor.observe()  # 1. The game gives observations.
        acted = actor.act(step)  # 2. The models choose actions.
        actor.reward(step)  # 3. Events become rewards.
        actor.record(step, acted)  # 4. All of it becomes experience.
    return actor.finish()


def learn(learner: Learner, experience: Experience, progress: float) -> tuple[int, dict[str, float]]:
    """Returns the number of decisions over all the workers, and this worker's figures to log."""
    update = learner.returns(experience, progress)  # 5. Advantages and value targets.
    for batch in learner.batches(update):  # 6. Minibatches, epoch after epoch.
        loss = learner.loss(update, batch)  # 7. The loss.
        learner.step(update, loss)  # 8. The gradient, averaged over the workers.
    return update.decisions, learner.finish(update)
