"""The terms that policies are trained on. Each returns one number per decision, and none averages over actions.

With several heads, a term is the sum over the heads, each given the earlier choices that were made.
"""

import math

import torch
from torch import Tensor

from sparring.models.protocol import Policies

_NORMAL_ENTROPY = math.log(math.tau * math.e) / 2


def clipped_policy_loss(log_ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """The negated PPO objective (Schulman et al. 2017, Eq. 7). log_ratio is log pi - log pi_old, under one mask."""
    ratio, advantage = log_ratio.exp(), advantage.detach()
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def policy_gradient_loss(log_probability: Tensor, advantage: Tensor) -> Tensor:
    """Both are [N, heads]: each head's choice has an advantage with its own importance weights."""
    return -(advantage.detach() * log_probability).sum(1)


def may_move(log_ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """Where PPO's clip lets a gradient through. Without it, V-trace undoes a good policy at all but tiny rates."""
    return log_ratio.detach().expm1() * advantage.sign() <= clip


def value_loss(value: Tensor, target: Tensor) -> Tensor:
    return (value - target.detach()).square() / 2


def win_loss(logit: Tensor, expected_payoff: Tensor) -> Tensor:
    return torch.nn.functional.binary_cross_entropy_with_logits(logit, expected_payoff, reduction="none")


def entropy(policies: Policies) -> Tensor:
    found = -(_probabilities(policies) * policies.log_probabilities).sum(1)
    return found if policies.log_deviation is None else found + (policies.log_deviation + _NORMAL_ENTROPY).sum(1)


def barrier(policies: Policies) -> Tensor:
    """The mean of -log pi over the legal options. Unlike entropy, it pushes hardest on one that has nearly died out."""
    return -(policies.log_probabilities * policies.mask).sum(1) / policies.mask.sum(1).clamp(min=1)


def divergence(p: Policies, q: Policies) -> Tensor:
    """KL(p || q): it is large where q rules out what p would do."""
    found = (_probabilities(p) * (p.log_probabilities - q.log_probabilities)).sum(1)
    if p.mean is None or q.mean is None or p.log_deviation is None or q.log_deviation is None:
        return found
    narrower = p.log_deviation - q.log_deviation
    apart = (p.mean - q.mean) / q.log_deviation.exp()
    return found + (((2 * narrower).exp() + apart.square() - 1) / 2 - narrower).sum(1)


def is_early_in_a_strategy(seconds: Tensor, condition: Tensor, until: float) -> Tensor:
    """Where AlphaStar's extra KL applies: before `until`, in games with a z."""
    return (seconds < until) & condition.any(1)


def _probabilities(policies: Policies) -> Tensor:
    # The same as exp, which is many times slower on a CPU when most of its results underflow.
    shares = policies.log_probabilities.softmax(1)
    return shares if policies.choices == 1 else shares * policies.choices
