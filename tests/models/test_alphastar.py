"""What `alphastar` relies on: memory for the teacher and in imitation, a critic that starts well, fair payoffs."""

import numpy as np
import pytest
import torch

import sparring
from sparring.core.peers import Peers
from sparring.core.protocol import Options
from sparring.learning.demos import Demos
from sparring.learning.imitation import Imitator
from sparring.learning.optimiser import Optimiser
from sparring.models.network import Network
from sparring.models.protocol import Inputs
from sparring.play.actor import UNDER_A_STRATEGY, LearnerSpec
from sparring.play.strategy_conditioning import StrategyPool
from sparring.runs.defaults import new_recipe
from sparring.runs.network_design import design, untrained
from sparring.runtime.runner import Runner, UpdateRequest
from tests.helpers import evaluated, random_agent
from tests.models import puzzles

STILL = {"learner.learning_rate": 1e-12, "learner.final_learning_rate": 0, "learner.window": 4}
STILL |= {"rollout.decisions": 256, "rollout.matches": 4, "learner.batch": 64}


def runner_for(game, role, settings):
    runner = Runner(Peers(), game, new_recipe(game, [STILL, settings]), "float32", [])
    runner.add_learner(role, 0)
    return runner


def test_an_lstm_does_not_diverge_from_itself(game):
    agent = random_agent(game.spec.observation_size, game.spec.heads, lstm=8, scale=1 / 256)
    runner = runner_for(game, LearnerSpec("main", agent, agent), {"network.lstm": 8})
    for _ in range(3):  # The games go on from one rollout to the next.
        assert runner.update(UpdateRequest("main", {"main": 1.0}, {}, 0)).figures["kl_to_teacher"] == pytest.approx(
            0, abs=1e-5
        )


def test_imitation_begins_each_window_with_the_memory_that_play_would_have(game, rush_demos):
    agent = random_agent(game.spec.observation_size, game.spec.heads, lstm=8, scale=1 / 256)

    def mean_surprise(window):
        recipe = new_recipe(game, [{"network.lstm": 8, "learner.window": window, "imitation.batch": 1 << 20}])
        imitator = Imitator(Peers(), Demos(game, [rush_demos], recipe), agent, recipe, "float32")
        imitator.load_round(0, 0)
        return imitator.learn(1)

    assert mean_surprise(3) == pytest.approx(mean_surprise(4096), rel=1e-5)


def first_option(observation):
    return 0


def test_imitation_teaches_the_value(tmp_path):
    """This bot wins exactly when it is shown the first sign."""
    game = puzzles.Recall()
    game.turns = 1
    sparring.match(
        game, f"python:{__name__}:first_option", f"python:{__name__}:first_option", games=200, record=tmp_path
    )
    recipe = new_recipe(game, [{"imitation.value_weight": 1, "imitation.learning_rate": 0.01}])
    imitator = Imitator(
        Peers(), Demos(game, [tmp_path], recipe), untrained(game, design(game, recipe), recipe), recipe, "float32"
    )
    for step in range(100):
        imitator.load_round(0, step)
        imitator.learn(step / 100)
    (clone,) = imitator.clones().values()
    out = evaluated(
        Network.holding(clone.architecture, clone.weights), Inputs(torch.eye(4), torch.ones(4, 4, dtype=bool))
    )
    assert out.value.tolist() == pytest.approx([1, -1, -1, -1], abs=0.1)


def test_a_new_critic_has_the_agents_value_sees_its_entities_and_leaves_it_alone(game):
    recipe = new_recipe(game, [{"network.attention": 1}])
    agent = untrained(game, design(game, recipe), recipe)
    network, matches = Network.holding(agent.architecture, agent.weights), game.matches(1, Options(entities=True))
    matches.start(0, 0, (None, None))
    step = matches.step(np.zeros(0, int))
    seen = torch.tensor(step.observation).repeat(2, 1)
    seen[1, game.spec.observation_size :] = 0
    out, critic = evaluated(network, Inputs(seen, torch.tensor(step.mask).repeat(2, 1))), network.critic(3, 0)
    torch.testing.assert_close(critic(out.value, out.features, seen, torch.zeros(2, 0))[:, 0], out.value)
    torch.nn.init.ones_(critic.weight)
    values = critic(out.value, out.features, seen, torch.zeros(2, 0))[:, 1]
    values.sum().backward()
    assert values[0] != values[1] and all(weights.grad is None for weights in network.parameters())


def test_the_critics_gradient_is_clipped_apart():
    policy, critic = torch.ones(1, requires_grad=True), torch.ones(1, requires_grad=True)
    optimiser = Optimiser({"policy": policy}, Peers(), max_norm=1, apart={"critic": critic})
    optimiser.step((0.5 * policy + 1000 * critic).sum(), 0)
    # Adam's first mean is a tenth of the gradient.
    assert [optimiser.state()[f"{key}.exp_avg"].item() for key in ("policy", "critic")] == pytest.approx([0.05, 0.1])


@pytest.mark.parametrize(("share", "names"), [(0, {"main"}), (1, {UNDER_A_STRATEGY})])
def test_games_under_a_strategy_count_against_no_opponent(game, share, names):
    settings = {"strategy.share": 0.5, "rollout.cutoff_seconds": 4}
    recipe = new_recipe(game, [settings])
    agent = untrained(game, design(game, recipe, has_demos=True), recipe)
    shape = agent.architecture.strategy
    pool = StrategyPool(shape, shape.of_order([1, 2])[None], np.ones(1))
    runner = runner_for(
        game,
        LearnerSpec("main", agent, strategy_pool=pool),
        settings | {"strategy.share": share, "strategy.keep_order": 1},
    )
    assert set(runner.update(UpdateRequest("main", {"main": 1.0}, {}, 0)).results) == names
