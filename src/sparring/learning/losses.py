"""The terms that policies are trained on. Each returns one number per decision, and none averages over actions.

Log-probabilities are the learner's own, [N, actions] and already masked: an illegal action's is very negative, but
finite. With several heads they are side by side, and a term is the sum over the heads.
"""

import torch
from torch import Tensor


def clipped_policy_loss(log_ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """The negated PPO objective (Schulman et al. 2017, Eq. 7). log_ratio is log pi - log pi_old, under one mask."""
    ratio, advantage = log_ratio.exp(), advantage.detach()
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def policy_gradient_loss(log_probability: Tensor, advantage: Tensor) -> Tensor:
    """Both are [N, heads]: each head's choice has an advantage with its own importance weights."""
    return -(advantage.detach() * log_probability).sum(1)


def value_loss(value: Tensor, target: Tensor) -> Tensor:
    return (value - target.detach()).square() / 2


def win_loss(logit: Tensor, expected_payoff: Tensor) -> Tensor:
    return torch.nn.functional.binary_cross_entropy_with_logits(logit, expected_payoff, reduction="none")


def entropy(log_probabilities: Tensor, heads: int = 1) -> Tensor:
    return -(_probabilities(log_probabilities, heads) * log_probabilities).sum(1)


def barrier(log_probabilities: Tensor, mask: Tensor) -> Tensor:
    """The mean of -log pi over the legal actions. Unlike entropy, it pushes hardest on one that has nearly died out."""
    return -(log_probabilities * mask).sum(1) / mask.sum(1).clamp(min=1)


def divergence_from(teacher: Tensor, learner: Tensor, heads: int = 1) -> Tensor:
    """KL(teacher || learner), as in AlphaStar: it is large where the learner rules out what the teacher would do."""
    teacher = teacher.detach()
    return (_probabilities(teacher, heads) * (teacher - learner)).sum(1)


def divergence_to(magnet: Tensor, learner: Tensor, heads: int = 1) -> Tensor:
    """KL(learner || magnet): it is large where the learner does what the magnet would not."""
    return (_probabilities(learner, heads) * (learner - magnet.detach())).sum(1)


def is_early_in_a_strategy(seconds: Tensor, condition: Tensor, until: float) -> Tensor:
    """Where AlphaStar's extra KL applies: before `until`, in games with a z."""
    return (seconds < until) & condition.any(1)


def _probabilities(log_probabilities: Tensor, heads: int) -> Tensor:
    # The same as exp, which is many times slower on a CPU when most of its results underflow.
    shares = log_probabilities.softmax(1)
    return shares if heads == 1 else shares * heads
