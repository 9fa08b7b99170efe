import os
import re
from pathlib import Path

import pytest
from hypothesis import settings

import sparring
from sparring.core.errors import SparringError
from sparring.games.microrts.java.bots import check_bot
from sparring.games.microrts.java.runtime import find_jar
from sparring.games.registry import load_game
from tests.helpers import TINY

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def java_maps():
    """The reference's folder of maps. Asking for it means that a test needs Java."""
    try:
        check_bot("java:passiveAI", fog=False)
    except SparringError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
    return find_jar().parent / "maps"


@pytest.fixture(scope="session")
def game():
    return load_game("microrts")


@pytest.fixture(scope="session")
def rush_demos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demos")
    sparring.match("microrts", "worker_rush", "light_rush", games=100, record=folder, slips=0.05)
    return folder


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory, rush_demos):
    """The report of a finished run. Copy its folder before changing it."""
    return sparring.train("microrts", tmp_path_factory.mktemp("run"), demos=rush_demos, settings=TINY)


def _outside_data(name, what):
    folder = Path(os.environ.get("SPARRING_DATA", "../shared")) / name
    if not folder.is_dir():
        pytest.skip(f"{what} are not in {folder}. Set SPARRING_DATA.")
    return folder


@pytest.fixture(scope="session")
def chess_data():
    return _outside_data("chess", "The Lichess games and Maia networks")


@pytest.fixture(scope="session")
def replay_data():
    return _outside_data("sc2", "The StarCraft II replays")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two large groups start first, and compile different kernels side by side. Single files then even them out."""
    for item in items:
        file = item.nodeid.partition("::")[0]
        is_microrts = re.search("/microrts/|/agents/", file)
        group = "microrts" if is_microrts else "others" if re.search("/chess/|/replays/|/moba/", file) else file
        item.add_marker(pytest.mark.xdist_group(group))
