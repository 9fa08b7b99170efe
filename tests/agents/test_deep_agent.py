import numpy as np
import pytest
import torch

from sparring.agents.architecture import EntityParts
from sparring.agents.strategy import StrategyShape
from sparring.core.protocol import Entities
from sparring.learning.batches import make_batch
from sparring.models import scatter, transformer
from sparring.models.network import Network
from sparring.models.protocol import Inputs
from tests.helpers import act, evaluated, random_agent

LAYOUT = Entities(rows=3, features=2, grid=(3, 4))
ALL = EntityParts(layout=LAYOUT, width=4, attention=1, scatter=True, pointer=True)
FIRST, SECOND, EMPTY = [1, 3, 16, -8], [7, 0, 4, 32], [0] * 4


def network_of(agent):
    return Network.holding(agent.architecture, agent.weights)


def log_probabilities(agent, *entities):
    observation = torch.tensor([[1, 2, *np.ravel(entities)]], dtype=torch.float32)
    return evaluated(network_of(agent), Inputs(observation, torch.ones(1, 5, dtype=bool))).policies[0][0].detach()


def test_the_order_of_entities_does_not_matter_and_empty_rows_are_ignored():
    agent = random_agent(2, 5, entities=ALL)
    usual = log_probabilities(agent, FIRST, SECOND, EMPTY)
    torch.testing.assert_close(log_probabilities(agent, EMPTY, SECOND, FIRST), usual)
    roomier = random_agent(2, 5, entities=ALL.model_copy(update={"layout": LAYOUT._replace(rows=4)}))
    torch.testing.assert_close(log_probabilities(roomier, FIRST, EMPTY, EMPTY, SECOND), usual)
    assert not torch.allclose(log_probabilities(agent, FIRST, EMPTY, EMPTY), usual)
    assert log_probabilities(agent, EMPTY, EMPTY, EMPTY).isfinite().all()


def test_attention_lets_one_entity_see_another():
    for layers in (0, 1):
        encoder = network_of(random_agent(2, 5, entities=ALL.model_copy(update={"attention": layers}))).entities
        alone, together = (
            encoder(torch.tensor([FIRST + other + EMPTY]), 0.1).embedding[0, 0] for other in (EMPTY, SECOND)
        )
        assert torch.allclose(alone, together) == (layers == 0)


def test_scatter_writes_each_entity_at_its_cell():
    painted = scatter.scattered(torch.ones(1, 3, 8), torch.tensor([[1, 7, 0]]), (3, 4))[0].abs().sum(0)
    assert painted.nonzero().tolist() == [[0, 0], [1, 2]]


@pytest.mark.parametrize("grid", [(9, 9), (4, 7), (1, 2)])
def test_the_sparse_convolution_and_its_gradients_are_torchs(grid):
    torch.manual_seed(0)
    layer, values = torch.nn.Conv2d(8, 8, 3, stride=2, padding=1), torch.randn(5, 12, 8, requires_grad=True)
    cell, found = torch.randint(grid[0] * grid[1] + 1, (5, 12)), []
    for out in (scatter.convolve_scattered(values, cell, grid, layer), layer(scatter.scattered(values, cell, grid))):
        found.append((out, *torch.autograd.grad(out.sin().sum(), [values, *layer.parameters()])))
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


def test_the_pointer_scores_the_action_that_picks_an_entity():
    agent = random_agent(2, 5, entities=ALL)
    agent.weights["head.weight"][:] = agent.weights["head.bias"][:] = 0
    picks_third = log_probabilities(agent, FIRST, SECOND, EMPTY)
    assert picks_third[[0, 1, 3, 4]].unique().numel() == 1 and picks_third[2] != picks_third[0]
    torch.testing.assert_close(log_probabilities(agent, [1, 5, 16, -8], SECOND, EMPTY), picks_third[[0, 1, 4, 3, 2]])


@pytest.mark.parametrize("heads", [(6,), (2, 4)])
def test_an_lstm_acting_step_by_step_equals_the_learner_on_whole_sequences(heads):
    agent, random = random_agent(3, heads, lstm=5), np.random.default_rng(0)
    observation, mask = random.normal(0, 16, (7, 3)).astype(np.float32), random.random((7, 6)) < 0.6
    mask[:, [1, 3]] = True
    acted, memories = [], []
    for rows in (range(3), range(3, 7)):
        memory = np.zeros((1, 2, 10), np.float32)
        for row in rows:
            memories.append(memory[0, 0].copy())
            acted.append(act(agent, observation[[row]], mask[[row]], heads, memory))
    places = np.concatenate([out.action for out in acted]) + np.cumsum([0, *heads[:-1]])
    assert np.take_along_axis(mask, places, 1).all()
    # The second game is cut in two, and its second half starts from the stored state.
    inputs = Inputs(*map(torch.tensor, (observation, mask)), None, torch.tensor(np.array(memories)[[0, 3, 5]]))
    learned = (
        evaluated(network_of(agent), inputs._replace(lengths=torch.tensor([3, 2, 2]))).policies[0].detach().numpy()
    )
    stored = np.concatenate([out.log_probability for out in acted])
    np.testing.assert_allclose(np.take_along_axis(learned, places, 1), stored, atol=1e-5)


def test_compiled_acting_with_heads_a_strategy_and_a_skill_equals_torch():
    shape = StrategyShape(events=("a",), length=1)
    agent = random_agent(3, (2, 4), scale=None, strategy=shape, ratings=(1000.0, 2000.0))
    random = np.random.default_rng(0)
    observation, condition = (random.normal(size=(9, n)).astype(np.float32) for n in (3, shape.condition_size))
    mask = np.ones((9, 6), bool)
    out = act(agent.at_rating(1900).at_rating(1250), observation, mask, (2, 4), condition=condition)
    bias = torch.tensor([0.75, 0.25]) @ torch.tensor(agent.weights["skill"])
    expected = evaluated(network_of(agent), Inputs(*map(torch.tensor, (observation, mask, condition)), bias=bias))
    chosen = expected.policies[0].detach().gather(1, torch.tensor(out.action + np.array([0, 2])))
    np.testing.assert_allclose(out.log_probability, chosen, atol=1e-4)


def test_scoring_only_legal_actions_gives_the_same_loss_and_gradients():
    network, random = network_of(random_agent(3, 300)), np.random.default_rng(0)
    observation, mask = random.normal(0, 16, (20, 3)).astype(np.float32), random.random((20, 300)) < 0.03
    action = random.integers(300, size=(20, 1))
    np.put_along_axis(mask, action, True, 1)
    columns = observation, mask, action, np.zeros((20, 0), np.float32)
    narrow = make_batch(network.architecture, map(torch.from_numpy, columns), torch.arange(20))
    assert narrow.inputs.mask.shape[1] < 30
    found = []
    for inputs, chosen in (narrow, (Inputs(torch.tensor(observation), torch.tensor(mask)), torch.tensor(action))):
        outputs = network.evaluate(inputs, chosen)
        loss = outputs.log_probability.sum() + outputs.value.square().sum()
        found.append((loss, *torch.autograd.grad(loss, list(network.parameters()))))
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


def test_attention_is_torchs_own_with_the_empty_rows_masked():
    torch.manual_seed(0)
    layer, theirs = transformer._Attention(8), torch.nn.MultiheadAttention(8, 2, batch_first=True)
    theirs.in_proj_weight, theirs.in_proj_bias, theirs.out_proj = layer.project.weight, layer.project.bias, layer.mix
    rows, present = torch.randn(2, 6, 8), torch.tensor([[1.0, 1, 0, 1, 0, 0], [0, 0, 0, 0, 0, 1]])
    attended, _ = theirs(rows, rows, rows, key_padding_mask=present == 0)
    torch.testing.assert_close(layer(rows, present[..., None]), attended.relu() + rows)
