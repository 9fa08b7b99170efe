from pathlib import Path

import pytest

import sparring
from sparring.core.errors import SparringError
from tests.helpers import TINY

SHORT = TINY | {"budget.steps": 20_000}


def most_orders(folder, *players, **options):
    sparring.match("microrts", *players, games=6, record=folder, **options)
    rows = [player for game in sparring.audit(folder).games for player in game["players"]]
    return [max(row["most_orders"]["5"] for row in rows if row["name"] == Path(name).name) for name in players]


@pytest.fixture(scope="module")
def slow_run(tmp_path_factory, rush_demos):
    folder = tmp_path_factory.mktemp("limited")
    (folder / "slow.toml").write_text("[[orders]]\nseconds = 5\nmost = 3")
    run = sparring.train("microrts", folder / "run", demos=rush_demos, limits=folder / "slow.toml", settings=SHORT).run
    (folder / "slow.toml").unlink()
    return run


def test_an_agent_remembers_its_limits_and_they_bind_nobody_else(slow_run, tmp_path):
    own, champions = most_orders(tmp_path / "own", slow_run, "champion")
    assert own == 3 < champions
    assert most_orders(tmp_path / "free", slow_run, "random", limits="none")[0] > 3


def test_given_limits_bind_agents_but_not_random_play(tmp_path):
    (tmp_path / "slow.toml").write_text("[[orders]]\nseconds = 5\nmost = 2")
    throttled, free = most_orders(tmp_path / "games", "champion:none", "random", limits=tmp_path / "slow.toml")
    assert throttled == 2 < free


def test_a_run_keeps_its_limits(slow_run):
    assert sparring.rate(slow_run, games=2).ratings
    anchor = next(Path(slow_run, "agents").glob("style0-*"))
    assert sparring.match("microrts", anchor, "random", games=2).games == 2
    assert sparring.train("microrts", slow_run).steps >= 20_000
    with pytest.raises(SparringError, match="started with other limits"):
        sparring.train("microrts", slow_run, limits="pro")


def test_a_missing_champion_names_those_that_exist():
    with pytest.raises(SparringError, match=r"no champion for microrts:8x8 under pro limits.*16x16 under alphastar"):
        sparring.match("microrts", "champion", "random", limits="pro")


def test_one_agent_trains_on_several_maps(tmp_path, rush_demos):
    run = sparring.train("microrts:8x8+16x16(max_cycles=300)", tmp_path, demos=rush_demos, settings=SHORT)
    assert sparring.match("microrts:16x16", run.agent, "random", games=2).games == 2
    both = sparring.match("microrts:8x8+16x16", "worker_rush", "light_rush", games=40).game_seconds
    small, large = (sparring.match(f"microrts:{m}", "worker_rush", "light_rush", games=40) for m in ("8x8", "16x16"))
    assert small.game_seconds < both < large.game_seconds


def test_an_agent_is_fine_tuned_under_limits(tmp_path):
    settings = {"budget.steps": 4000, "rollout.matches": 8, "rollout.decisions": 1024, "league.snapshots": 1}
    sparring.train("microrts", tmp_path, demos=[], start="champion:none", limits="pro", settings=settings)
    assert sparring.match("microrts", tmp_path / "agents/main-000", "light_rush", games=20).score > 0.8
    with pytest.raises(SparringError, match="was not started from random"):
        sparring.train("microrts", tmp_path, start="random")
    with pytest.raises(SparringError, match="not this recipe's"):
        sparring.train("microrts", tmp_path / "other", demos=[], start="champion", settings=SHORT)
