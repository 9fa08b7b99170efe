import math

import numpy as np
import pytest
import torch

from sparring.learning import losses
from sparring.learning.returns import advantages
from sparring.learning.rewards import reward_so_far, reward_weights

HALVES_EACH_SECOND = 1 / math.log(2)


def gae(reward, value, seconds, successor):
    columns = (np.array(column, np.float32) for column in (reward, value, seconds))
    rate = HALVES_EACH_SECOND
    return advantages(*columns, np.array(successor), horizon_seconds=rate, trace_seconds=rate).tolist()


def test_advantages_discount_by_the_time_that_each_step_took():
    # Row 1: 2 s, reward 3, so 3 + 8 / 4 - 2 = 3. Row 0: 1 s, reward 1, so 1 + (2 + 3 / 2) / 2 - 1 = 1.75.
    assert gae([0, 1, 4], [1, 2, 8], [0, 1, 3], [1, 2, -1]) == pytest.approx([1.75, 3, 0])


def test_decisions_at_one_instant_share_their_return():
    # Both are followed by a reward of 1 and nothing more.
    assert gae([0, 0, 1], [0.2, 0.7, 0], [5, 5, 6], [1, 2, -1]) == pytest.approx([0.8, 0.3, 0])


def test_interleaved_seats_do_not_mix():
    assert gae([0, 0, 1, -1], [0, 0, 0, 0], [0, 0, 1, 1], [2, 3, -1, -1]) == pytest.approx([1, -1, 0, 0])


@pytest.mark.parametrize(("zero_sum", "expected"), [(True, 1 + 0.1 * (5 - 3)), (False, 1 + 0.1 * 5)])
def test_reward_is_events_times_weights(zero_sum, expected):
    weights = reward_weights(["win", "loss", "gold", "step"], {"win": 1, "loss": -2, "gold": 0.1}, zero_sum=zero_sum)
    assert reward_so_far(np.array([[[1, 0, 5, 9], [0, 1, 3, 9]]]), weights) == pytest.approx([expected])


def test_clipping_keeps_the_worse_estimate():
    log_ratio = torch.tensor([1.5, 0.5, 0.5]).log()
    loss = losses.clipped_policy_loss(log_ratio, torch.tensor([2.0, -1.0, 1.0]), clip=0.2)
    assert loss.tolist() == pytest.approx([-1.2 * 2, 0.8, -0.5])


def test_value_loss_moves_the_value_and_not_the_target():
    value, target = torch.tensor([3.0], requires_grad=True), torch.tensor([1.0], requires_grad=True)
    loss = losses.value_loss(value, target)
    loss.backward()
    assert (loss.item(), value.grad.item(), target.grad) == (2.0, 2.0, None)


def test_entropy_and_divergence_ignore_illegal_actions():
    teacher = torch.tensor([[0.0, 0.0, -1e4]]).log_softmax(1)
    logits = torch.tensor([[math.log(3), 0.0, -1e4]], requires_grad=True)
    assert losses.entropy(teacher).item() == pytest.approx(math.log(2))
    divergence = losses.divergence_from(teacher, logits.log_softmax(1))
    assert divergence.item() == pytest.approx(0.5 * math.log(0.5 / 0.75) + 0.5 * math.log(0.5 / 0.25))
    divergence.backward()
    # The learner's probabilities less the teacher's.
    assert logits.grad[0].tolist() == pytest.approx([0.25, -0.25, 0])
