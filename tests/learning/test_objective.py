"""The whole loss, on a network whose outputs can be read off its biases."""

import math

import numpy as np
import pytest
import torch

from sparring.agents.architecture import Architecture
from sparring.learning.batches import cut_windows
from sparring.learning.objective import LossWeights, Objective
from sparring.learning.settings import LearnerSettings
from sparring.models.network import Network
from sparring.play.experience import Experience
from sparring.runs.recipe import Recipe

SHAPE = Architecture(observation_size=2, observation_scale=1, hidden=(4,), heads=(3,))


def constant(chances, value):
    weights = {name: np.zeros(shape, np.float32) for name, shape in SHAPE.shapes().items()}
    return Network.holding(SHAPE, weights | {"head.bias": np.float32([*np.log(chances), 9, value])})


def won_game(other_view=0):
    """Action 0, which the actor gave 0.5; action 1, which it gave 0.5 too; then a win. Action 2 is never legal."""
    columns = Experience(
        observation=np.ones((3, 2), np.float32),
        mask=np.array([[True, True, False]] * 3),
        action=np.array([[0], [1], [0]]),
        log_probability=np.log(np.float32([[0.5], [0.5], [1e-30]])),
        value=np.float32([0.2, 0.2, 0]),
        win=np.float32([0.5, 0.5, 1]),
        version=np.zeros(3, int),
        seconds=np.float32([0, 1, 2]),
        reward=np.float32([[0], [0], [1]]),
        successor=np.array([1, 2, -1]),
        final=np.array([False, False, True]),
        is_taught=np.ones(3, bool),
        condition=np.zeros((3, 0), np.float32),
        memory=np.zeros((3, 0), np.float32),
        features=np.zeros((3, 0), np.float32),
        other_view=np.full((3, 2), other_view, np.float32),
        teacher_memory=np.zeros((3, 0), np.float32),
    )
    return Experience(*map(torch.from_numpy, columns))


def loss_of(network, rule, weights, critic=None, seen=None, clip=0.2):
    settings = LearnerSettings(
        rule=rule, clip=clip, trace_seconds=1e9, value_trace_seconds=1 / math.log(2), kl_sample=1
    )
    objective = Objective(network, critic, constant([0.5, 0.5], 0), None, Recipe(learner=settings))
    seen = seen or won_game()
    chosen = cut_windows(seen.successor.numpy(), 8) if rule == "vtrace" else torch.arange(2)
    return objective.loss(objective.samples(seen, None), chosen, weights)[0]


ENTROPY = -0.75 * math.log(0.75) - 0.25 * math.log(0.25)
DIVERGENCE = 0.5 * math.log(0.5 / 0.75) + 0.5 * math.log(0.5 / 0.25)
# The TD(0.5) returns are 0.6 and 1, and both values 0.2.
REST = (0.4**2 + 0.8**2) / 4 - 0.1 * ENTROPY + 0.3 * DIVERGENCE


@pytest.mark.parametrize(("clip", "moves"), [(0.6, 1), (0.4, 0)])
def test_the_alphastar_loss(clip, moves):
    # rho is 1 and 0.5. V-trace: v1 = 0.6, so 0.4 and 0.4. UPGO: both returns are 1, so 0.8 and 0.4.
    # About their mean the sums are 0.2 and -0.2, and each chance has already moved that way by half.
    policy = -(0.2 * math.log(0.75) - 0.2 * math.log(0.25)) / 2
    loss = loss_of(constant([0.75, 0.25], 0.2), "vtrace", LossWeights(entropy=0.1, kl=0.3), clip=clip)
    assert loss.item() == pytest.approx(moves * policy + REST)


def test_the_ppo_loss():
    # Both advantages are 0.8. The ratio 1.5 is clipped to 1.2, and 0.5 is not.
    policy = -(1.2 * 0.8 + 0.5 * 0.8) / 2
    assert loss_of(constant([0.75, 0.25], 0.2), "ppo", LossWeights(entropy=0.1, kl=0.3)).item() == pytest.approx(
        policy + REST
    )


@pytest.mark.parametrize("rule", ["ppo", "vtrace"])
@pytest.mark.parametrize(
    "weights",
    [LossWeights(entropy=1, advantage_spread=1e9), LossWeights(kl=1, advantage_spread=1e9)],
    ids=["entropy", "kl"],
)
def test_entropy_and_kl_move_the_learner_towards_even_odds(rule, weights):
    network = constant([0.75, 0.25], 0.2)
    loss_of(network, rule, weights).backward()
    likelier, rarer, illegal, _ = network.head.bias.grad.tolist()
    assert likelier > 0.1 and rarer < -0.1 and illegal == 0


def test_the_opponents_view_reaches_the_value_and_not_the_policy():
    network = Network(SHAPE).initialise(0)
    critic = network.critic(1, 0)
    torch.nn.init.ones_(critic.weight)
    objective = Objective(network, critic, None, None, Recipe())
    first, second = (objective.samples(won_game(view), None) for view in (0, 50))
    assert first.advantage[1].item() != pytest.approx(second.advantage[1].item(), abs=1e-3)
    entropies = [objective.loss(samples, torch.arange(2), LossWeights())[1]["entropy"] for samples in (first, second)]
    assert entropies[0] == entropies[1]


def test_a_decision_that_was_half_as_likely_to_be_kept_counts_twice():
    objective = Objective(constant([0.75, 0.25], 0.2), None, None, None, Recipe())
    samples, weights = objective.samples(won_game(), None), LossWeights(entropy=0.1)
    weighted = objective.loss(samples._replace(chance=torch.tensor([1, 0.5, 1])), torch.tensor([0, 1]), weights)
    torch.testing.assert_close(weighted, objective.loss(samples, torch.tensor([0, 1, 1]), weights))
