import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sparring.learning import losses, returns
from sparring.learning.batches import chances_of_keeping, cut_windows
from sparring.models.protocol import Policies

HALVES_EACH_SECOND = 1 / math.log(2)
NEVER = math.inf


def steps(reward, value, seconds=None, successor=None, horizon=None):
    seconds = range(len(value)) if seconds is None else seconds
    successor = [*range(1, len(value)), -1] if successor is None else successor
    columns = (torch.tensor(np.array(x, np.float32)) for x in (reward, value, seconds))
    return returns.steps_between(*columns, torch.tensor(successor), horizon)


def gae(*columns):
    return returns.lambda_advantages(steps(*columns, HALVES_EACH_SECOND), HALVES_EACH_SECOND).tolist()


def test_advantages_discount_by_the_time_that_each_step_took():
    # Row 1: 2 s, reward 3, so 3 + 8 / 4 - 2 = 3. Row 0: 1 s, reward 1, so 1 + (2 + 3 / 2) / 2 - 1 = 1.75.
    assert gae([0, 1, 4], [1, 2, 8], [0, 1, 3], [1, 2, -1]) == pytest.approx([1.75, 3, 0])


def test_decisions_at_one_instant_share_their_return():
    # Both are followed by a reward of 1 and nothing more.
    assert gae([0, 0, 1], [0.2, 0.7, 0], [5, 5, 6], [1, 2, -1]) == pytest.approx([0.8, 0.3, 0])


def test_interleaved_seats_do_not_mix():
    assert gae([0, 0, 1, -1], [0, 0, 0, 0], [0, 0, 1, 1], [2, 3, -1, -1]) == pytest.approx([1, -1, 0, 0])


def test_td_lambda_mixes_the_next_value_with_the_next_return():
    # With lambda 0.8 and a win at the end: G2 = 1, G1 = 0.2 * 0.5 + 0.8 * 1 = 0.9, G0 = 0.2 * -1 + 0.8 * 0.9 = 0.52.
    value = np.array([0, -1, 0.5, 0])
    targets = value + returns.lambda_advantages(steps([0, 0, 0, 1], value), -1 / math.log(0.8)).numpy()
    assert targets[:3] == pytest.approx([0.52, 0.9, 1])


def test_vtrace_truncates_the_ratios_and_cuts_the_trace_by_them():
    # The ratios 2, 0.5 and 0.25 become rho = 1, 0.5 and 0.25.
    # v2 = 0.2 + 0.25 * (1 - 0.2) = 0.4. v1 = 0.6 + 0.5 * (0.2 - 0.6) + 0.5 * (0.4 - 0.2) = 0.5.
    # The advantages are rho * (r + v' - V): 1 * (0.5 - 0.1), 0.5 * (0.4 - 0.6) and 0.25 * (1 - 0.2).
    found = returns.vtrace_advantages(
        steps([0, 0, 0, 1], [0.1, 0.6, 0.2, 0]), torch.tensor([2, 0.5, 0.25, 1]).log(), NEVER
    )
    assert found.tolist() == pytest.approx([0.4, -0.1, 0.2, 0])


def test_upgo_follows_the_game_only_while_the_next_step_is_no_disappointment():
    # Q = 0.6, 0.2, 0.3, 1 against V = 0.1, 0.6, 0.2, 0.3: only step 1 disappoints.
    # U3 = 1, U2 = U3 and U1 = U2, but U0 = V1 = 0.6. The advantages are rho * (U - V).
    found = returns.upgo_advantages(
        steps([0, 0, 0, 0, 1], [0.1, 0.6, 0.2, 0.3, 0]), torch.tensor([1, 0.5, 3, 1, 1]).log()
    )
    assert found.tolist() == pytest.approx([0.5, 0.5 * 0.4, 0.8, 0.7, 0])


def test_clipping_keeps_the_worse_estimate():
    log_ratio = torch.tensor([1.5, 0.5, 0.5]).log()
    loss = losses.clipped_policy_loss(log_ratio, torch.tensor([2.0, -1.0, 1.0]), clip=0.2)
    assert loss.tolist() == pytest.approx([-1.2 * 2, 0.8, -0.5])


def test_the_policy_gradient_raises_good_choices_head_by_head():
    log_probability = torch.tensor([[0.5, 0.25]]).log().requires_grad_()
    advantage = torch.tensor([[2.0, -1.0]], requires_grad=True)
    loss = losses.policy_gradient_loss(log_probability, advantage)
    loss.backward()
    assert (loss.item(), log_probability.grad.tolist(), advantage.grad) == (pytest.approx(0), [[-2, 1]], None)


def test_value_loss_moves_the_value_and_not_the_target():
    value, target = torch.tensor([3.0], requires_grad=True), torch.tensor([1.0], requires_grad=True)
    loss = losses.value_loss(value, target)
    loss.backward()
    assert (loss.item(), value.grad.item(), target.grad) == (2.0, 2.0, None)


def test_entropy_and_divergence_ignore_illegal_actions():
    teacher = torch.tensor([[0.0, 0.0, -1e4]]).log_softmax(1)
    logits = torch.tensor([[math.log(3), 0.0, -1e4]], requires_grad=True)
    teacher, learner = (Policies(x, torch.tensor([[True, True, False]])) for x in (teacher, logits.log_softmax(1)))
    assert losses.entropy(teacher).item() == pytest.approx(math.log(2))
    barrier = losses.barrier(learner)
    assert barrier.item() == pytest.approx(-(math.log(0.75) + math.log(0.25)) / 2)
    magnet = losses.divergence(learner, teacher)
    assert magnet.item() == pytest.approx(0.75 * math.log(1.5) + 0.25 * math.log(0.5))
    divergence = losses.divergence(teacher, learner)
    assert divergence.item() == pytest.approx(0.5 * math.log(0.5 / 0.75) + 0.5 * math.log(0.5 / 0.25))
    divergence.backward()
    # The learner's probabilities less the teacher's.
    assert logits.grad[0].tolist() == pytest.approx([0.25, -0.25, 0])


def test_the_entropy_of_several_heads_is_their_sum():
    policies = Policies(torch.tensor([[1 / 2] * 2 + [1 / 4] * 4]).log(), None, 2)
    assert losses.entropy(policies).item() == pytest.approx(math.log(8))


def test_real_numbers_have_the_entropy_and_divergence_of_torchs_normal_distribution():
    p, q = (Policies(torch.zeros(4, 0), None, 0, *torch.randn(2, 4, 3, generator=torch.manual_seed(n))) for n in (0, 1))
    first, second = (torch.distributions.Normal(each.mean, each.log_deviation.exp()) for each in (p, q))
    torch.testing.assert_close(losses.entropy(p), first.entropy().sum(1))
    torch.testing.assert_close(losses.divergence(p, q), torch.distributions.kl_divergence(first, second).sum(1))


def test_the_extra_divergence_is_for_the_start_of_games_with_a_strategy():
    seconds, condition = torch.tensor([10.0, 300.0, 10.0]), torch.tensor([[1.0], [1.0], [0.0]])
    assert losses.is_early_in_a_strategy(seconds, condition, 240).tolist() == [True, False, False]


@given(st.lists(st.integers(0, 3), min_size=1, max_size=40), st.integers(1, 6))
def test_windows_hold_each_step_once_and_in_order(seats, length):
    successor = np.array(
        [next((j for j in range(i + 1, len(seats)) if seats[j] == s), -1) for i, s in enumerate(seats)]
    )
    windows = cut_windows(successor, length)
    windows = windows.take(np.arange(len(windows.lengths))[::-1])
    acted = windows.successor >= 0
    assert sorted(windows.rows[acted]) == np.flatnonzero(successor >= 0).tolist()
    assert (windows.rows[windows.successor[acted]] == successor[windows.rows[acted]]).all()
    assert (windows.lengths <= length + 1).all()


@given(st.lists(st.integers(0, 3), min_size=1, max_size=70), st.integers(0, 99))
def test_the_gpus_way_of_summing_along_games_agrees_with_going_row_by_row(seats, seed):
    successor = [next((j for j in range(i + 1, len(seats)) if seats[j] == s), -1) for i, s in enumerate(seats)]
    reward, value = np.random.default_rng(seed).normal(size=(2, len(seats)))
    found = steps(reward, value, None, successor, 100.0)
    doubled = returns._accumulated_by_doubling(found.error, found.discount, found.successor)
    assert doubled.tolist() == pytest.approx(returns.lambda_advantages(found, NEVER).tolist(), abs=1e-4)


def test_decisions_are_kept_by_the_size_of_their_advantage():
    # The mean size is 2, so each gains 0.5. Then 0.5, 0.5, 3.5 and 5.5 are scaled to a mean of 0.25.
    assert chances_of_keeping(torch.tensor([0, 0, -3.0, 5]), 0.25).tolist() == pytest.approx([0.05, 0.05, 0.35, 0.55])
    assert chances_of_keeping(torch.zeros(3), 0.5).tolist() == pytest.approx([0.5] * 3)
