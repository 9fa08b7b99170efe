import numpy as np
import pytest
import torch

from sparring.agents.policy import RandomPolicy
from sparring.agents.storage import new_agent
from sparring.models.network import Network
from sparring.models.protocol import Inputs
from tests.helpers import act, evaluated, random_agent


def inputs(rows, size=37, actions=6):
    random = np.random.default_rng(1)
    observation = (random.integers(-64, 64, (rows, size)) * (random.random((rows, size)) < 0.3)).astype(np.int8)
    mask = random.random((rows, actions)) < 0.5
    mask[:, 1] = True
    return observation, mask


def dense(weights, observation, mask):
    """The same network, written with nothing but matrix products."""
    hidden = torch.tensor(observation) / 16
    for layer in range(len(weights) // 2 - 1):
        hidden = (hidden @ weights[f"weights.{layer}"] + weights[f"biases.{layer}"]).relu()
    out = hidden @ weights["head.weight"].T + weights["head.bias"]
    return out[:, :-1].masked_fill(~torch.tensor(mask), -torch.inf).log_softmax(1), out[:, -1]


def network_of(agent, **options):
    return Network.holding(agent.architecture, {name: w.copy() for name, w in agent.weights.items()}, **options)


@pytest.mark.parametrize("kind", [np.int8, np.float32], ids=["sparse", "dense"])
@pytest.mark.parametrize("hidden", [(9,), (16, 8), (5, 70, 3)])
def test_compiled_acting_equals_dense_torch(hidden, kind):
    agent, (observation, mask) = random_agent(37, 6, hidden), inputs(300)
    out = act(agent, observation.astype(kind), mask)
    expected, value = dense({name: torch.tensor(w) for name, w in agent.weights.items()}, observation, mask)
    np.testing.assert_allclose(out.log_probability[:, 0], expected[range(300), out.action[:, 0]], atol=1e-4)
    np.testing.assert_allclose(out.value, value, atol=1e-4)


def test_the_sparse_layer_gives_the_dense_gradients():
    network, (observation, mask) = network_of(random_agent(37, 6)), inputs(600)
    weights = dict(network.named_parameters())
    out = evaluated(network, Inputs(torch.tensor(observation), torch.tensor(mask)))
    outputs = (out.policies[0], out.value), dense(weights, observation, mask)
    ours, expected = (torch.autograd.grad((p[:, 1] + v**2).mean(), list(weights.values())) for p, v in outputs)
    torch.testing.assert_close(ours, expected)


def test_actions_are_drawn_with_their_probabilities_at_any_temperature():
    agent, (observation, mask) = random_agent(37, 6), inputs(1)
    mask[0] = [True, True, False, True, False, True]
    chances = evaluated(network_of(agent), Inputs(torch.tensor(observation), torch.tensor(mask))).policies[0]
    chances = chances.exp()[0].detach().numpy()
    many = observation.repeat(2000, 0), mask.repeat(2000, 0)
    squared = chances**2 / (chances**2).sum()
    for policy, expected in [(agent, chances), (agent.at_temperature(0.5), squared), (RandomPolicy(), mask[0] / 4)]:
        np.testing.assert_allclose(
            np.bincount(act(policy, *many).action[:, 0], minlength=6) / 2000, expected, atol=1e-3
        )


def test_a_frozen_agent_does_not_follow_its_network():
    network = network_of(random_agent(37, 6))
    agent = new_agent(network.architecture, network.arrays())
    before = agent.weights["head.bias"].copy()
    with torch.no_grad():
        network.head.bias += 1
    assert (agent.weights["head.bias"] == before).all()


def test_bfloat16_is_close_to_full_precision():
    agent, (observation, mask) = random_agent(37, 6), map(torch.tensor, inputs(50))
    full, half = (
        evaluated(network_of(agent, bfloat16=flag), Inputs(observation, mask)).policies[0].exp()
        for flag in (False, True)
    )
    assert 0 < (full - half).abs().max() < 0.02


@pytest.mark.parametrize("device", ["meta", "cuda"])
def test_the_dense_path_runs_on_other_devices(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("There is no CUDA device.")
    network, batch = network_of(random_agent(37, 6)), [torch.tensor(part) for part in inputs(50)]
    expected = evaluated(network, Inputs(*batch)).value.detach()
    value = evaluated(network.to(device), Inputs(*(part.to(device) for part in batch))).value
    assert value.shape == expected.shape
    if device == "cuda":
        torch.testing.assert_close(value.cpu(), expected, atol=1e-3, rtol=1e-3)
