"""The terms that policies are trained on. Each returns one number per decision.

Log-probabilities are [N, actions], already masked: an illegal action's is very negative, but finite.
"""

import torch
from torch import Tensor


def chosen(log_probabilities: Tensor, action: Tensor) -> Tensor:
    """The log-probability of the action taken. Negated, it is the imitation loss."""
    return log_probabilities.gather(1, action[:, None]).squeeze(1)


def clipped_policy_loss(log_ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """The negated PPO objective (Schulman et al. 2017, Eq. 7). log_ratio is log pi - log pi_old, under one mask."""
    ratio, advantage = log_ratio.exp(), advantage.detach()
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def value_loss(value: Tensor, target: Tensor) -> Tensor:
    return (value - target.detach()).square() / 2


def entropy(log_probabilities: Tensor) -> Tensor:
    return -(_probabilities(log_probabilities) * log_probabilities).sum(1)


def divergence_from(teacher: Tensor, learner: Tensor) -> Tensor:
    """KL(teacher || learner), as in AlphaStar: it is large where the learner rules out what the teacher would do."""
    teacher = teacher.detach()
    return (_probabilities(teacher) * (teacher - learner)).sum(1)


def _probabilities(log_probabilities: Tensor) -> Tensor:
    # The same as exp, which is many times slower on a CPU when most of its results underflow.
    return log_probabilities.softmax(1)
