"""Ray runs only inside a network namespace with nothing but loopback."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sparring

ROOT = Path(__file__).parents[2]
ISOLATED = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
SCRIPT = """
import itertools, json, os, pathlib, signal, time, sparring
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

def rows(name):
    return [line.split() for line in pathlib.Path("/proc/net", name).read_text().splitlines()]

def scalars(run, name):
    return [event.value for event in EventAccumulator(f"{run}/tensorboard").Reload().Scalars(name)]

listening, killed = set(), []

def meddle(progress):
    import ray
    listening.update(row[1].split(":")[0] for name in ("tcp", "tcp6") for row in rows(name) if row[3] == "0A")
    if progress.done > 0.2 and not killed:
        killed.extend(actor["Pid"] for actor in ray._private.state.actors().values() if actor["State"] == "ALIVE")
        os.kill(*killed, signal.SIGKILL)
    elif killed and progress.phase == "league" and list(map(int, scalars("run", "main/workers")))[-1] == 1:
        time.sleep(2)  # The run must outlast the start of another node.

game = "python:sticks:Sticks"
settings = {"budget.steps": 250_000, "rollout.decisions": 2048, "league.league_exploiters": 0, "measure.share": 0}
settings |= {"compute.threads": 2, "compute.lag": 1}
run = sparring.train(game, "run", settings=settings, ray="local", on_progress=meddle)
workers = [count for count, _ in itertools.groupby(scalars("run", "main/workers"))]
unrouted = int(dict(zip(*rows("snmp")[:2]))["OutNoRoutes"]) + int(dict(rows("snmp6"))["Ip6OutNoRoutes"])
sparring.match(game, "random", "random", games=40, record="demos")
settings |= {"budget.steps": 9000, "imitation.share": 0.3}
alike = [sparring.train(game, f"on-{ray}", demos="demos", settings=settings, ray=ray) for ray in ("local", None)]
weights = [pathlib.Path(each.agent, "weights.safetensors").read_bytes() for each in alike]
score = run.scores["random"]["score"]
print(json.dumps([score, run.steps, workers, sorted(listening), unrouted, weights[0] == weights[1]]))
"""


def test_a_local_cluster_learns_survives_a_death_and_stays_on_loopback(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("This needs to make a network namespace.")
    shutil.copy(ROOT / "examples/sticks.py", tmp_path)
    done = subprocess.run(
        [*ISOLATED, sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stderr[-3000:]
    score, steps, workers, listening, unrouted, is_like_one_machine = json.loads(done.stdout.splitlines()[-1])
    assert score > 0.9 and steps >= 250_000 and is_like_one_machine
    assert "were lost" in done.stderr and workers == [2, 1, 2]
    assert set(listening) <= {"0100007F", "0000000000000000FFFF00000100007F"} and unrouted == 0


def test_without_the_option_ray_is_not_imported(tmp_path):
    script = "import sparring, sys; sparring.train('openspiel:kuhn_poker', 'run', settings={'budget.steps': 99})"
    subprocess.run([sys.executable, "-c", f"{script}; assert 'ray' not in sys.modules"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("address", ["", "head", "ray://head:10001"])
def test_what_is_no_address_is_refused_before_the_run_begins(address, tmp_path):
    with pytest.raises(sparring.SparringError, match="HOST:PORT"):
        sparring.train("openspiel:kuhn_poker", tmp_path / "run", ray=address)
    assert not (tmp_path / "run").exists()
