import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/plugin"
PLAY = """
import json, sparring, urllib.request
with sparring.serve("four", "run", seed=0) as server:
    def ask(path, body=None):
        request = urllib.request.Request(server.url.replace("/?", path + "?"), body and json.dumps(body).encode())
        request.add_header("Content-Type", "application/json")
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read().decode()
    print(json.dumps([ask("/"), ask("/board.js"), json.loads(ask("/advance", {"move": 5}))["cells"]]))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the example installed in it."""
    folder = tmp_path_factory.mktemp("site")
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", folder, EXAMPLE]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return folder


def python(*arguments, cwd, path):
    searched = os.pathsep.join(filter(None, [*map(str, path), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": searched}
    return subprocess.run([sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, text=True)


def test_the_example_installs_trains_and_is_played_on_its_own_page(site, tmp_path):
    small = ["budget.steps=80000", "compute.threads=1", "network.model=perceptron", "rollout.decisions=4096"]
    small += ["rollout.matches=128", "league.snapshots=2"]
    command = ["train", "four", "--out", "run", "--json", *(f"--set={setting}" for setting in small)]
    trained = python("-m", "sparring", *command, cwd=tmp_path, path=[site])
    assert json.loads(trained.stdout or "{}").get("verdict") == "learned", trained.stderr
    played = python("-c", PLAY, cwd=tmp_path, path=[site])
    page, script, cells = json.loads(played.stdout or pytest.fail(played.stderr))
    assert "Four in a row" in page and "reply.cells" in script
    assert (cells[5], sorted(filter(None, cells))) == ("X", ["O", "X"])
    without = python("-m", "sparring", "rate", "run", "--games", "2", cwd=tmp_path, path=[])
    assert "Install its plug-in" in without.stderr


def test_a_broken_plug_in_stops_no_other_and_none_replaces_a_built_in_game(site, tmp_path):
    (about := tmp_path / "broken-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[sparring.games]\ngone = gone:PLUGIN\nchess = sparring_four:PLUGIN\n")
    script = "from sparring.core.plugins import plugins; print(plugins()['chess'].game, plugins()['four'].game)"
    done = python("-c", script, cwd=tmp_path, path=[site, tmp_path])
    assert done.stdout.split() == ["sparring.chess.game:Chess.from_name", "sparring_four.game:Four.from_name"]
    assert "gone:PLUGIN is left out" in done.stderr and "another plug-in has its name" in done.stderr
