import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import sparring
from sparring.agents.batch_agent import Decisions, noise_for
from sparring.agents.storage import load_agent, new_agent
from sparring.core import trust
from sparring.core.errors import SparringError
from sparring.core.heads import ActionLayout
from sparring.core.parts import Choice, Grid, Real
from sparring.core.random_play import cell_action
from sparring.games.registry import load_game
from sparring.models.heads import NestedChoice
from sparring.models.network import Network
from sparring.models.protocol import Inputs
from sparring.models.symmetry import group_of
from sparring.runs.defaults import new_recipe
from sparring.runs.network_design import design, untrained
from tests.models import puzzles

ROOT = Path(__file__).parents[2]
EVERYTHING, HEX = "python:tests.models.puzzles:Everything", "openspiel:hex(board_size=5)"
BRIEF = {"budget.steps": 1500, "rollout.decisions": 256, "rollout.matches": 32, "league.snapshots": 2}
BRIEF |= {"measure.share": 0, "compute.threads": 1}


def noisy_agent(game, **settings):
    recipe = new_recipe(game, [{f"network.{key}": value for key, value in settings.items()}])
    agent, random = untrained(game, design(game, recipe), recipe), np.random.default_rng(0)
    noise = {name: random.normal(0, 0.1, w.shape) * ("input" not in name) for name, w in agent.weights.items()}
    return new_agent(agent.architecture, {name: w + noise[name] for name, w in agent.weights.items()})


def decisions(game, agent, count=50):
    random = np.random.default_rng(1)
    seen, memory = (
        random.normal(size=(count, n)).astype(np.float32) for n in (game.spec.observation_size, agent.memory_size)
    )
    noise = noise_for(game.spec.layout, random.random((count, len(game.spec.heads))))
    return Decisions(
        seen, np.tile(puzzles.Everything().mask(None), (count, 1)), np.zeros((count, 0), "f"), memory, noise
    )


def test_a_mask_has_a_block_for_each_combination_of_the_parts_that_it_depends_on():
    layout = ActionLayout((2, 0, 3), (Choice("a", 2), Real("x", 1, 2), Choice("b", 3, masked_by=("a",))))
    mask = np.array([[1, 1, *(1, 0, 0), *(0, 1, 1)]] * 2, bool)
    action, choices = layout.at_random(mask, np.array([[0.1, 0.5, 0.9], [0.9, 0.25, 0.9]]))
    assert layout.numbers(action).tolist() == [[0, 1.5, 0], [1, 1.25, 2]] and choices[:, 2].tolist() == [1, 2]
    assert layout.allows(mask, action).all() and not layout.allows(mask, action[:, ::-1] * [1, 0, 0] + [0, 0, 1]).any()


@pytest.mark.parametrize("model", ["auto", "perceptron"])
def test_evaluating_an_action_gives_the_probability_that_it_was_sampled_with(model):
    game = load_game(EVERYTHING)
    agent = noisy_agent(game, model=model, lstm=4)
    found = agent.sample(asked := decisions(game, agent))
    action = game.spec.layout.encoded(found.action)
    assert game.spec.layout.allows(asked.mask, action).all() and len(np.unique(action[:, 3])) > 3
    out = Network.holding(agent.architecture, agent.weights).evaluate(
        Inputs(*map(torch.tensor, asked[:4])), torch.tensor(action)
    )
    np.testing.assert_allclose(out.log_probability.detach(), found.log_probability, atol=1e-4)
    normal = torch.distributions.Normal(out.policies.mean, out.policies.log_deviation.exp())
    torch.testing.assert_close(normal.log_prob((out.action[:, 2:3] - 1.5) / 3.5), out.log_probability[:, 2:3])


def test_a_nested_choice_multiplies_the_chances_along_its_path():
    nested = NestedChoice([(), ("go",), ("go",), ("make", "a"), ("make", "a"), ("make", "b")], 1)
    torch.nn.init.zeros_(nested.score.weight), torch.nn.init.zeros_(nested.score.bias)
    mask = torch.tensor([[1, 1, 1, 1, 1, 1], [1, 0, 0, 1, 0, 1]], dtype=bool)
    chances = nested(torch.zeros(2, 1), torch.zeros(2, 6), mask).exp() * mask
    torch.testing.assert_close(chances, torch.tensor([[4.0, 2, 2, 1, 1, 2], [6, 0, 0, 3, 0, 3]]) / 12)


def test_a_turned_board_gives_a_turned_policy_and_the_same_value():
    assert [len(group_of(names)) for names in ([], ["half_turn"], ["mirror", "flip"], ["quarter_turn", "mirror"])] == [
        1,
        2,
        4,
        8,
    ]
    game, planes = load_game("openspiel:go(board_size=5)"), np.random.default_rng(0).random((4, 5, 5))
    for symmetries in (True, False):
        agent = noisy_agent(game, model="convolution", channels=64, blocks=1, symmetries=symmetries)

        def policy(board, agent=agent):
            return agent.chances(np.float32([[*board.ravel(), 1, 0]]), np.ones((1, 26), bool), np.zeros((1, 0), "f"))[
                0, :25
            ].reshape(5, 5)

        for turn in (lambda a: np.rot90(a, axes=(-2, -1)), lambda a: a[..., ::-1]):
            assert np.allclose(policy(turn(planes)), turn(policy(planes)), atol=1e-5) == symmetries


@pytest.mark.parametrize("symmetries", [True, False])
def test_a_perceptron_on_a_symmetric_board_stays_symmetric_as_it_learns(symmetries, tmp_path):
    game, planes = load_game("openspiel:go(board_size=5)"), np.random.default_rng(0).random((4, 5, 5))
    settings = {"network.hidden": [36, 16], "network.symmetries": symmetries, "budget.steps": 6000}
    settings |= {"rollout.decisions": 1024, "rollout.matches": 16, "league.snapshots": 1, "league.choose": "last"}
    run = sparring.train(game, tmp_path, settings=settings | {"measure.share": 0})
    first, last = (load_agent(Path(path), game.spec) for path in (tmp_path / "agents/main-000", run.agent))
    assert np.abs(first.weights["weights.0"] - last.weights["weights.0"]).max() > 0.003
    # The inputs' means come from random play, and are only nearly symmetric.
    agent = new_agent(last.architecture, last.weights | {"input_mean": np.zeros(102), "input_scale": np.ones(102)})

    def policy(board):
        seen = np.float32([[*board.ravel(), 1, 0]]), np.ones((1, 26), bool), np.zeros((1, 0), "f")
        return agent.chances(*seen)[0, :25].reshape(5, 5)

    assert np.ptp(policy(planes)) > 1e-3
    for turn in (lambda a: np.rot90(a, axes=(-2, -1)), lambda a: a[..., ::-1]):
        assert np.allclose(policy(turn(planes)), turn(policy(planes)), atol=1e-5) == symmetries


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("openspiel:othello", (1, 1)),
        ("openspiel:breakthrough", (12, 0)),
        ("openspiel:gomoku(size=7)", (1, 0)),
        ("pettingzoo:pettingzoo.classic.go.go(board_size=5)", (1, 1)),
        ("openspiel:connect_four", None),
        ("openspiel:quoridor(board_size=5)", None),
    ],
)
def test_actions_that_are_cells_are_found_by_playing(name, found):
    cell = cell_action(load_game(name))
    assert (cell and (cell.planes, cell.extra)) == found


def test_the_default_follows_the_game_the_machine_and_the_budget():
    def chosen(name, workers=2, **settings):
        return new_recipe(load_game(name), [{key.replace("_", "."): x for key, x in settings.items()}], workers).network

    usual = chosen(HEX)
    assert (
        usual.model == "convolution"
        and chosen(HEX, 32).channels > usual.channels < chosen(HEX, network_size=2).channels
    )
    for others in (chosen(HEX, budget_minutes=0.1), chosen(HEX, network_hidden=[8]), chosen("openspiel:leduc_poker")):
        assert others.model == "perceptron"
    othello = [chosen("openspiel:othello", budget_minutes=minutes).model for minutes in (5, 600)]
    assert othello == ["perceptron", "convolution"]
    assert chosen("microrts", network_size=2).hidden == [256, 256]
    with pytest.raises(SparringError, match="has no Grid"):
        design(game := load_game("microrts"), new_recipe(game, [{"network.model": "convolution"}]))


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"action": (sparring.Pointer("p", "board"),)}, "no EntityList"),
        ({"action": (Choice("a", 2, masked_by=("b",)), Choice("b", 2))}, "earlier parts"),
        ({"action": (Real("x", 1, 1),)}, "bounds"),
        ({"action": (Choice("a", 2),), "observation_size": 5}, "9 numbers"),
    ],
)
def test_parts_that_do_not_fit_are_named(parts, cause):
    with pytest.raises(SparringError, match=cause):
        sparring.GameSpec(name="mine", observation=(Grid("board", 1, 3, 3),), **parts)


def test_every_kind_of_part_trains_is_recorded_exports_and_plays_without_torch(tmp_path):
    run = sparring.train(EVERYTHING, tmp_path / "run", settings=BRIEF | {"network.lstm": 4, "compute.threads": 2})
    played = sparring.match(EVERYTHING, run.agent, "random", games=40, record=tmp_path / "demos")
    clone = sparring.train(
        EVERYTHING, tmp_path / "clone", demos=tmp_path / "demos", settings=BRIEF | {"network.model": "perceptron"}
    )
    assert set(clone.accuracy) == {"random", "run/" + Path(run.agent).name}

    found = sparring.export(run.run, tmp_path / "out")
    vectors = json.loads((tmp_path / "out/vectors.json").read_text())
    inputs = {name: np.array(vectors[name], bool if name == "mask" else "f")[:5] for name in found.inputs}
    (action,) = onnxruntime.InferenceSession(found.model).run(["action"], inputs)
    np.testing.assert_allclose(action, vectors["action"][:5], atol=1e-4)

    script = (
        "import sys; sys.modules.update(torch=None, scipy=None); import sparring;"
        "print(sparring.match(*sys.argv[1:], games=40).score)"
    )
    said = subprocess.check_output([sys.executable, "-c", script, EVERYTHING, run.agent, "random"], cwd=ROOT)
    assert float(said) == played.score


def test_a_users_module_trains_resumes_exports_and_runs_only_when_named(tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples/own_network.py", tmp_path)
    assert len((tmp_path / "own_network.py").read_text().splitlines()) < 30
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(trust, "cache_folder", lambda: tmp_path / "mine")
    name = "python:own_network:Tower"
    first = sparring.train(HEX, "run", settings=BRIEF | {"network.model": name, "compute.threads": 2})
    assert sparring.export("run", "out").largest_difference < 1e-4
    own = sparring.match(HEX, "run", "random", games=20).score

    monkeypatch.setattr(trust, "cache_folder", lambda: tmp_path / "someone else's")
    monkeypatch.delitem(sys.modules, "own_network")
    assert sparring.match(HEX, "run", "random", games=20).score == own
    unfinished = next(folder for folder in Path("run/agents").iterdir() if folder != Path(first.agent))
    for use in (
        lambda: sparring.train(HEX, "run"),
        lambda: sparring.export("run", "again"),
        lambda: load_agent(unfinished, load_game(HEX).spec),
    ):
        with pytest.raises(SparringError, match="would run the code"):
            use()
    assert "own_network" not in sys.modules
    monkeypatch.setattr("sparring.runs.train.add_graph", lambda *_: None)
    assert (
        sparring.train(HEX, "run", settings={"network.model": name, "budget.steps": 2500, "compute.threads": 1}).steps
        >= 2500
    )


class Whole(torch.nn.Module):
    def __init__(self, shapes, actions):
        super().__init__()
        self.norm, self.drop = torch.nn.BatchNorm1d(shapes["one"][0]), torch.nn.Dropout(0.5)
        self.logits = torch.nn.Parameter(torch.arange(actions) * 3.0)
        self.norm.weight.requires_grad = False

    def forward(self, observation):
        value = self.drop(self.norm(observation["one"]))
        return self.logits.expand(len(value), -1), value[:, 0]


class Wrong(Whole):
    def forward(self, observation):
        return observation["one"], observation["one"]


def test_a_users_module_may_give_its_own_logits_and_value(tmp_path, monkeypatch):
    monkeypatch.setattr("sparring.runs.train.add_graph", lambda *_: None)
    run = sparring.train(
        puzzles.Echo(), tmp_path / "run", settings=BRIEF | {"network.model": f"python:{__name__}:Whole"}
    )
    assert sparring.match(puzzles.Echo(), f"{run.run}/agents/main-000", "random", games=200).score > 0.75
    with pytest.raises(SparringError, match=r"logits \[N, 8\].*returned \(3, 1\)"):
        sparring.train(puzzles.Echo(), tmp_path / "other", settings={"network.model": f"python:{__name__}:Wrong"})


class Channels(puzzles.Corner):
    def __init__(self, channels=1):
        self.observation = (Grid("board", channels, 9, 9, channels_last=True), sparring.Vector("seat", 2))
        super().__init__()

    def seen(self, dealt, turn):
        return [*np.column_stack([np.full(81, 7)] * (self.observation[0].channels - 1) + [dealt]).ravel(), 1, 0]


def test_surgery_adds_a_channel_to_a_convolution(tmp_path, monkeypatch):
    monkeypatch.setattr("sparring.runs.train.add_graph", lambda *_: None)
    old, new = (f"python:{__name__}:Channels(channels={count})" for count in (1, 2))
    run = sparring.train(old, tmp_path / "old", settings=BRIEF)
    sparring.surgery(run.run, tmp_path / "new", game=new)
    board, mask = np.random.default_rng(0).random(81), np.ones((1, 81), bool)
    before, after = (
        load_agent(tmp_path / folder / "agents/main-002", load_game(name).spec).chances(
            np.float32([load_game(name).seen(board, 0)]), mask, np.zeros((1, 0), "f")
        )
        for folder, name in (("old", old), ("new", new))
    )
    np.testing.assert_allclose(after, before, rtol=1e-4)
    assert sparring.train(new, tmp_path / "new", settings={"budget.steps": 2500}).steps >= 2500
