"""The GPU's path. Without one, it runs on a stand-in."""

import numpy as np
import pytest
import torch

import sparring
from examples.sticks import Sticks
from sparring.core.errors import SparringError
from sparring.core.limits import read_limits
from sparring.core.peers import Peers
from sparring.core.protocol import Options
from sparring.core.random_play import random_steps
from sparring.games.registry import load_game
from sparring.play.actor import LearnerSpec
from sparring.play.player import Player
from sparring.runs.defaults import new_recipe
from sparring.runs.network_design import design, untrained
from sparring.runs.sizing import placement_for
from sparring.runtime import games, placement
from sparring.runtime.runner import Runner, UpdateRequest
from tests.runtime import stand_in


@pytest.fixture
def gpu():
    if torch.cuda.is_available():
        yield "cuda:0"
    else:
        with stand_in.StandIn():
            yield stand_in.NAME


@pytest.mark.parametrize(
    "settings",
    [
        {"learner.averaging": 0.1, "learner.kept_share": 0.5},
        {"learner.rule": "vtrace", "learner.value_sees_opponent": True, "network.win_head": True, "network.lstm": 4},
    ],
    ids=["ppo", "vtrace"],
)
def test_acting_and_learning_on_a_gpu_agree_with_the_cores(gpu, settings):
    game, sizes = Sticks(), {"rollout.decisions": 64, "rollout.matches": 8, "learner.batch": 64, "network.hidden": [8]}
    recipe = new_recipe(game, [sizes, settings])
    start, found = untrained(game, design(game, recipe), recipe), []
    for device in ("cpu", gpu):
        peers = Peers()
        peers.device = device
        runner = Runner(peers, game, recipe, "float32", [])
        runner.add_learner(LearnerSpec("main", start, start), 0)
        update = runner.update(UpdateRequest("main", {"main": 0.5, "past": 0.5}, {"past": Player("past", start)}, 0.0))
        found.append((update, runner.learner_states()["main"]))
    (expected, moments), (update, state) = found
    assert (update.steps, update.total.points) == (expected.steps, expected.total.points)
    assert update.figures == pytest.approx(expected.figures, abs=1e-3)
    assert any(array.any() for name, array in moments.items() if name.endswith("exp_avg"))
    for name in (name for name in state if name.endswith("exp_avg")):
        np.testing.assert_allclose(state[name], moments[name], atol=1e-4, err_msg=name)


def test_the_cores_beside_a_gpu_step_a_game_as_one_process_does():
    game, peers = load_game("microrts(fog=true)"), Peers()
    peers.cores = 2
    batches = [each.matches(70, Options(cutoff_seconds=4)) for each in (game, games._own_copy(peers, game))]
    assert type(batches[1]).__name__ == "RemoteMatches"
    for matches in batches:
        matches.bind(np.arange(30, 50), [read_limits("alphastar"), None])
    steps, endings = [random_steps(game.spec, each, 70, np.random.default_rng(0)) for each in batches], 0
    for _, here, there in zip(range(60), *steps, strict=False):
        endings += len(here.ended)
        for ours, theirs in zip(here, there, strict=True):
            np.testing.assert_array_equal(ours, theirs)
    assert endings > 70


@pytest.mark.parametrize(
    ("settings", "devices", "cores"),
    [
        ({}, ("cpu",) * 16, 1),
        ({"network.hidden": [1024, 1024]}, ("cuda:0", "cuda:1"), 8),
        ({"network.attention": 2, "network.entity_width": 64}, ("cuda:0", "cuda:1"), 8),
        ({"compute.device": "cuda"}, ("cuda:0", "cuda:1"), 8),
        ({"network.hidden": [1024, 1024], "compute.device": "cpu"}, ("cpu",) * 16, 1),
    ],
)
def test_only_a_large_network_goes_to_the_gpus(game, monkeypatch, settings, devices, cores):
    monkeypatch.setattr(placement, "usable_cores", lambda: 16)
    monkeypatch.setattr(placement, "usable_memory", lambda: 128 << 30)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert placement_for(game, new_recipe(game, [settings])) == (devices, cores)


def test_a_device_that_is_not_there_is_named_before_the_run_begins(tmp_path):
    missing = "cuda" if torch.backends.mps.is_available() else "mps"
    with pytest.raises(SparringError, match=f"finds no {missing.upper()} device"):
        sparring.train(Sticks(), tmp_path / "run", settings={"compute.device": missing})
    assert not (tmp_path / "run").exists()
