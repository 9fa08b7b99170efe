"""Ray runs only inside a network namespace with nothing but loopback."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sparring

ROOT = Path(__file__).parents[2]
ISOLATED = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
SCRIPT = """
import json, os, pathlib, signal, sparring
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

def rows(name):
    return [line.split() for line in pathlib.Path("/proc/net", name).read_text().splitlines()]

def kill_one(kind):
    import ray
    found = (a for a in ray._private.state.actors().values() if a["ActorClassName"] == kind and a["State"] == "ALIVE")
    os.kill(next(found)["Pid"], signal.SIGKILL)

listening, kills = set(), {0.2: "RolloutWorker", 0.4: "LearnerHost"}

def meddle(progress):
    listening.update(row[1].split(":")[0] for name in ("tcp", "tcp6") for row in rows(name) if row[3] == "0A")
    if progress.done > min(kills, default=2):
        kill_one(kills.pop(min(kills)))

settings = {"budget.steps": 150_000, "rollout.decisions": 2048, "league.league_exploiters": 0, "measure.share": 0}
settings |= {"compute.lag": 1}
run = sparring.train("python:sticks:Sticks", "run", settings=settings, ray="local", on_progress=meddle)
board = EventAccumulator("run/tensorboard").Reload()
workers, staleness = ([event.value for event in board.Scalars(f"main/{name}")] for name in ("workers", "staleness"))
unrouted = int(dict(zip(*rows("snmp")[:2]))["OutNoRoutes"]) + int(dict(rows("snmp6"))["Ip6OutNoRoutes"])
score = run.scores["random"]["score"]
small = {"budget.steps": 5000, "compute.lag": 0, "league.main_exploiters": 0}
sparring.train("python:sticks:Sticks", "a-second-cluster", settings=settings | small, ray="local")
print(json.dumps([score, run.steps, workers, staleness, sorted(listening), unrouted, len(kills)]))
"""


def test_a_local_cluster_learns_survives_deaths_and_stays_on_loopback(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("This needs to make a network namespace.")
    shutil.copy(ROOT / "examples/sticks.py", tmp_path)
    done = subprocess.run(
        [*ISOLATED, sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stderr[-3000:]
    score, steps, workers, staleness, listening, unrouted, kills_left = json.loads(done.stdout.splitlines()[-1])
    assert score > 0.9 and steps >= 150_000 and kills_left == 0
    assert "worker was lost" in done.stderr and "being started again" in done.stderr
    assert workers[-1] == workers[0] or len(os.sched_getaffinity(0)) > 2
    # An update is four gradient steps. With a lag of one, a sample waits for at most two, or three if carried over.
    assert 4 <= max(staleness) < 12
    assert set(listening) <= {"0100007F", "0000000000000000FFFF00000100007F"} and unrouted == 0


def test_without_the_option_ray_is_not_imported(tmp_path):
    script = "import sparring, sys; sparring.train('openspiel:kuhn_poker', 'run', settings={'budget.steps': 99})"
    subprocess.run([sys.executable, "-c", f"{script}; assert 'ray' not in sys.modules"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("address", ["", "head", "ray://head:10001"])
def test_what_is_no_address_is_refused_before_the_run_begins(address, tmp_path):
    with pytest.raises(sparring.SparringError, match="HOST:PORT"):
        sparring.train("openspiel:kuhn_poker", tmp_path / "run", ray=address)
    assert not (tmp_path / "run").exists()
