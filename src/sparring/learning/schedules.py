"""The settings that move as a learner goes from the start of its budget to the end."""

from typing import NamedTuple, Self

from sparring.learning.settings import Training

_LEAST_ENTROPY_WEIGHT = 1e-4  # A geometric schedule cannot reach 0.


class Scheduled(NamedTuple):
    learning_rate: float
    entropy_weight: float
    kl_weight: float
    barrier_weight: float
    team_spirit: float
    horizon_seconds: float | None

    @classmethod
    def at(cls, recipe: Training, progress: float) -> Self:
        learner, reward, progress = recipe.learner, recipe.reward, min(progress, 1.0)

        def linear(first: float, last: float | None) -> float:
            return first if last is None else first + (last - first) * progress

        def geometric(first: float, last: float | None) -> float:
            return first if last is None else float(first * (last / first) ** progress)

        entropy = linear(learner.entropy_weight, learner.final_entropy_weight)
        if learner.entropy_schedule == "geometric" and learner.entropy_weight:
            entropy = geometric(learner.entropy_weight, max(learner.final_entropy_weight, _LEAST_ENTROPY_WEIGHT))
        return cls(
            linear(learner.learning_rate, learner.final_learning_rate),
            entropy,
            linear(learner.kl_weight, learner.final_kl_weight),
            linear(learner.barrier_weight, learner.final_barrier_weight),
            linear(reward.team_spirit, reward.final_team_spirit),
            learner.horizon_seconds and geometric(learner.horizon_seconds, learner.final_horizon_seconds),
        )
