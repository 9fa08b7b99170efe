"""Training on Ray. It needs root, and runs inside network namespaces that have no way out. Name the parts to run:

    python -m benchmarks.runtime.cluster quality failure throughput

The last is timed, and needs an idle machine.
"""

import contextlib
import functools
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import numpy as np

import sparring
from benchmarks.common import RUNS, fill_table, write_table
from benchmarks.runtime.scaling import SECONDS, speed_in
from sparring.core.cache import cache_folder
from sparring.runs.run_folder import RunFolder

HEAD, WORKER, PORT = "10.77.0.1", "10.77.0.2", 6379
FOLDER = (RUNS / "cluster").resolve()
LEDUC, STEPS = "openspiel:leduc_poker", {"openspiel:leduc_poker": 1_000_000, "microrts": 1_000_000}
# Plain `ray start` looks for its own address by way of a public one, even when it has been told.
RAY_COMMAND = """
from ray._private import ray_constants, services
from ray.scripts import scripts
ray_constants.ENABLE_RAY_CLUSTER, services.get_node_ip_address = True, lambda _=None: "{address}"
scripts.main()"""


def shell(command):
    subprocess.run(command, shell=True, check=True)


@contextlib.contextmanager
def node(is_head):
    """One core. The worker node has its own network and processes, and cannot see the runs."""
    with tempfile.TemporaryDirectory(prefix="n", ignore_cleanup_errors=True) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        settings = {"HOME": home, "RAY_USAGE_STATS_ENABLED": "0", "NUMBA_CACHE_DIR": str(cache_folder())}
        settings |= {
            "RAY_worker_niceness": "0",
            "RAY_health_check_period_ms": "1000",
            "RAY_health_check_timeout_ms": "2000",
        }
        Path(home, "ray_command.py").write_text(RAY_COMMAND.format(address=HEAD if is_head else WORKER))
        start = f"{sys.executable} ray_command.py start --block --num-cpus 1 --num-gpus 0"
        start += " --object-store-memory 500000000"
        if is_head:
            command = ["sh", "-c", f"{start} --head --node-ip-address {HEAD} --port {PORT} --include-dashboard false"]
        else:
            steps = f"mount -t tmpfs none {FOLDER}; read go; ip link set lo up; ip addr add {WORKER}/24 dev inner"
            steps += f"; ip link set inner up; {start} --address {HEAD}:{PORT} --node-ip-address {WORKER}"
            command = ["unshare", "--net", "--mount", "sh", "-c", steps]
        quiet = {"stdout": subprocess.DEVNULL, "stdin": subprocess.PIPE, "start_new_session": True}
        process = subprocess.Popen(command, cwd=home, env=os.environ | settings, **quiet)
        try:
            time.sleep(1)
            if not is_head:
                link = f"outer{process.pid}"
                shell(f"ip link add {link} type veth peer name inner netns {process.pid}")
                shell(f"ip link set {link} master br0 up")
                process.stdin.write(b"go\n")
                process.stdin.flush()
            time.sleep(8)
            yield
        finally:
            kill_tree(process.pid)
            process.wait()
            if not is_head:
                subprocess.run(["ip", "link", "delete", link], capture_output=True)


def kill_tree(pid):
    with contextlib.suppress(OSError):
        os.kill(pid, signal.SIGSTOP)
        children = [int(n) for file in Path(f"/proc/{pid}/task").glob("*/children") for n in file.read_text().split()]
        os.kill(pid, signal.SIGKILL)
        for child in children:
            kill_tree(child)


def trained(game, engine, seed):
    settings = {"budget.steps": STEPS[game], "measure.share": 0, "league.snapshots": 6}
    folder, ray = FOLDER / f"{game[-8:]}-{engine}-{seed}", f"{HEAD}:{PORT}" if "nodes" in engine else None
    report = sparring.train(game, folder, seed=seed, settings=settings, ray=ray)
    return {"weights_crc": f"{zlib.crc32(Path(report.agent, 'weights.safetensors').read_bytes()):08x}"}


def quality():
    """Two nodes should make the very agent that two cores of one machine do."""
    keys = [(game, engine, 0) for game in STEPS for engine in ("one machine", "two nodes")]
    with node(True), node(False):
        jobs = {key: functools.partial(trained, *key) for key in keys}
        fill_table("cluster_quality", jobs, ("game", "engine", "seed"))


def failure():
    """The second node is killed; later another joins."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    from sparring.runs.league_training import LeagueTraining

    shutil.rmtree(folder := FOLDER / "failure", ignore_errors=True)
    reported, report, stage = [], LeagueTraining._report, [0]
    LeagueTraining._report = lambda *given: (
        reported.extend(t.games for t in given[2].results.values()),
        report(*given),
    )[1]
    with node(True), contextlib.ExitStack() as worker:
        worker.enter_context(node(False))

        def meddle(progress):
            if stage == [0] and progress.done > 0.15:
                stage[0] = 1
                worker.close()
            elif stage == [1] and progress.done > 0.3:
                stage[0] = 2
                worker.enter_context(node(False))

        settings = {"budget.steps": 12_000_000, "measure.share": 0}
        found = sparring.train(LEDUC, folder, settings=settings, ray=f"{HEAD}:{PORT}", on_progress=meddle)
    workers = [event.value for event in EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("main/workers")]
    row = {"workers": " ".join(f"{n:g}" for at, n in enumerate(workers) if at == 0 or n != workers[at - 1])}
    row |= {"games_reported": sum(reported), "games_stored": RunFolder(folder).read().games}
    write_table("cluster_failure", [row | {"exploitability": round(found.exploitability, 3)}])


def _bytes_sent():
    """Between the nodes, both ways."""
    (line,) = (line for line in Path("/proc/net/dev").read_text().splitlines() if "outer" in line)
    return sum(int(line.split(":")[1].split()[column]) for column in (0, 8))


def _timed(game, ray, settings):
    marks, sent = [], []

    def note(progress):
        if progress.phase == "league":
            marks.append((time.perf_counter(), progress.steps))
            sent.append(_bytes_sent() if ray else 0)
            if len(marks) > 8 and marks[-1][0] - marks[2][0] > SECONDS:
                raise KeyboardInterrupt

    shutil.rmtree(folder := FOLDER / "speed", ignore_errors=True)
    with contextlib.suppress(KeyboardInterrupt):
        sparring.train(game, folder, ray=ray, settings=settings, on_progress=note)
    row = {"game": game, "engine": "two nodes" if ray else "one machine"}
    row |= {"rollout": RunFolder(folder).read().recipe.rollout.decisions}
    return row | speed_in(marks[2:]) | {"kib_an_update": round(np.median(np.diff(sent)) / 1024)}


def throughput():
    """One machine is timed before Ray starts, so Ray's own processes count against the nodes."""
    arms = [("microrts", {"imitation.share": 0.005}), ("moba", {}), (LEDUC, {})]
    rows = [_timed(game, None, settings) for game, settings in arms]
    with node(True), node(False):
        arms += [(LEDUC, {"rollout.decisions": 4 * rows[-1]["rollout"]})]
        rows += [_timed(game, f"{HEAD}:{PORT}", settings) for game, settings in arms]
    print(*rows, sep="\n")
    write_table("cluster_throughput", rows)


if __name__ == "__main__":
    if "SPARRING_ISOLATED" not in os.environ:
        os.environ |= {"SPARRING_ISOLATED": "1", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex()
        os.execvp("unshare", ["unshare", "--net", sys.executable, "-m", "benchmarks.runtime.cluster", *sys.argv[1:]])
    FOLDER.mkdir(parents=True, exist_ok=True)
    shell(f"ip link set lo up; ip link add br0 type bridge; ip addr add {HEAD}/24 dev br0; ip link set br0 up")
    for part in sys.argv[1:]:
        globals()[part]()
