import dataclasses

import numpy as np
import pytest
import safetensors.numpy

import sparring
from sparring.agents.storage import find_champion, load_agent, save_agent
from sparring.core.errors import SparringError
from sparring.games.microrts.game import MicroRTS
from sparring.games.registry import load_game
from tests.helpers import board, random_agent


@pytest.fixture
def saved(game, tmp_path):
    agent = random_agent(game.spec.observation_size, game.spec.actions)
    save_agent(agent, game, tmp_path)
    return agent


def test_an_agent_comes_back_the_same(game, tmp_path, saved):
    np.testing.assert_equal(load_agent(tmp_path, game.spec).weights, saved.weights)


def test_another_games_agent_is_refused_by_name(game, tmp_path, saved):
    other = dataclasses.replace(game.spec, name="chess", interface="chess-1")
    with pytest.raises(SparringError, match=r"trained on microrts:8x8.*cannot play chess"):
        load_agent(tmp_path, other)


@pytest.mark.parametrize("damage", ["cut", "shape", "nan"])
def test_damaged_weights_are_refused(game, tmp_path, saved, damage):
    weights = dict(saved.weights)
    weights["head.bias"] = {"shape": weights["head.bias"][1:], "nan": weights["head.bias"] * np.nan}.get(
        damage, weights["head.bias"]
    )
    content = safetensors.numpy.save(weights)
    (tmp_path / "weights.safetensors").write_bytes(content[:-9] if damage == "cut" else content)
    with pytest.raises(SparringError, match="damaged"):
        load_agent(tmp_path, game.spec)


@pytest.mark.parametrize("name", ["microrts", "microrts:16x16"])
def test_each_champion_is_small_and_strong(name):
    assert sum(path.stat().st_size for path in find_champion(load_game(name)).iterdir()) < 3_000_000
    assert sparring.match(name, "champion", "worker_rush", games=40).score >= 0.9


def test_a_missing_champion_lists_those_that_exist():
    with pytest.raises(SparringError, match=r"no champion.*microrts:16x16; .*microrts:8x8; .*any map"):
        find_champion(load_game("microrts(fog=true)"))


@pytest.mark.parametrize(
    ("name", "limits"), [("microrts", "alphastar"), ("microrts:16x16", "alphastar"), ("microrts:16x16(fog=true)", None)]
)
def test_the_champions_for_limits_and_fog_are_strong(name, limits):
    assert sparring.match(name, "champion", "worker_rush", games=40, limits=limits).score >= 0.7


def test_a_map_without_a_champion_gets_the_one_for_any_map():
    rows = ["9.........", ".WB.......", *["." * 10] * 6, ".......bw.", ".........9"]
    game = MicroRTS(board(*rows, stock=(5, 5)), "new")
    assert find_champion(game).name == "any-map"
    assert sparring.match(game, "champion", "light_rush", games=40).score >= 0.8
