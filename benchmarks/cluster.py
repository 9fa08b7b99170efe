"""Training on Ray. It needs root, and runs inside network namespaces that have no way out. Name the parts to run:

    python -m benchmarks.cluster quality failure throughput costs

The last two are timed, and need an idle machine.
"""

import contextlib
import functools
import os
import pickle
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import sparring
from benchmarks.common import RUNS, fill_table, write_table
from sparring.core.cache import cache_folder

HEAD, WORKER, PORT = "10.77.0.1", "10.77.0.2", 6379
FOLDER = (RUNS / "cluster").resolve()
LEDUC, STEPS = "openspiel:leduc_poker", {"openspiel:leduc_poker": 3_000_000, "microrts": 2_000_000}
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
    settings |= {"compute.lag": int("lag" in engine)}
    folder, ray = FOLDER / f"{game[-8:]}-{engine}-{seed}", f"{HEAD}:{PORT}" if "nodes" in engine else None
    report = sparring.train(game, folder, seed=seed, settings=settings, ray=ray)
    if game == LEDUC:
        return {"figure": report.exploitability}
    return {"figure": sparring.match(game, folder, "worker_rush", games=600).score}


def quality():
    engines = "one process", "two nodes", "two nodes with lag"
    keys = [(game, engine, seed) for seed in range(3) for game in STEPS for engine in engines]
    with node(True), node(False):
        fill_table(
            "cluster_quality", {key: functools.partial(trained, *key) for key in keys}, ("game", "engine", "seed")
        )


def failure():
    """The worker node, which also holds a learner, is killed; later another joins."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    from sparring.runs.league_training import LeagueTraining
    from sparring.runs.run_folder import RunFolder

    shutil.rmtree(folder := FOLDER / "failure", ignore_errors=True)
    reported, report, stage = [], LeagueTraining._report, [0]
    LeagueTraining._report = lambda *given: (reported.append(len(given[2].score)), report(*given))
    with node(True), contextlib.ExitStack() as worker:
        worker.enter_context(node(False))

        def meddle(progress):
            if stage == [0] and progress.done > 0.15:
                stage[0] = 1
                worker.close()
            elif stage == [1] and progress.done > 0.3:
                stage[0] = 2
                worker.enter_context(node(False))

        settings = {"budget.steps": 2 * STEPS[LEDUC], "measure.share": 0, "compute.lag": 0}
        found = sparring.train(LEDUC, folder, settings=settings, ray=f"{HEAD}:{PORT}", on_progress=meddle)
    workers = [event.value for event in EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("main/workers")]
    row = {"workers": " ".join(f"{n:g}" for at, n in enumerate(workers) if at == 0 or n != workers[at - 1])}
    row |= {"games_reported": sum(reported), "games_stored": RunFolder(folder).read().games}
    write_table("cluster_failure", [row | {"exploitability": round(found.exploitability, 3)}])


def throughput():
    def speed(game, ray):
        shutil.rmtree(folder := FOLDER / "speed", ignore_errors=True)
        settings = {"measure.share": 0, "league.snapshots": 2, "league.choose": "last"}
        report = sparring.train(game, folder, minutes=0.3, demos=[], settings=settings, ray=ray)
        return round(report.steps / report.seconds)

    rows = [{"game": game, "one_process": speed(game, None), "ray": speed(game, "local")} for game in [*STEPS] * 2]
    write_table("cluster_throughput", [row | {"ratio": round(row["ray"] / row["one_process"], 2)} for row in rows])


def costs():
    """Of one core, in microRTS: playing and learning a decision, and the driver's part in one order to a worker."""
    from sparring.agents.storage import find_champion, load_agent
    from sparring.games.registry import load_game
    from sparring.learning.learner import Learner
    from sparring.learning.roles import Role, brief_for
    from sparring.play.rollout import Actor, Lineup
    from sparring.play.table import Player
    from sparring.runs.defaults import new_recipe
    from sparring.runtime.cluster.connection import connected
    from sparring.runtime.workers import Workers

    def seconds(work, times):
        work()
        began = time.process_time()
        for _ in range(times):
            work()
        return (time.process_time() - began) / times

    game, random = load_game("microrts"), np.random.default_rng(0)
    agent, recipe = load_agent(find_champion(game.spec), game.spec), new_recipe(game, [{"compute.threads": 1}])
    role, lineup = Role("", agent, agent), Lineup("", agent, {"": 1.0}, Player)
    actor = Actor(game, agent, brief_for(role, game, recipe, 1), random)
    with Workers(recipe.compute) as workers:
        seen, learner = actor.roll(lineup).experience, Learner(role, recipe, workers, random, None)
        row = {"learning_us": seconds(lambda: learner.learn([seen], 0), 5) / len(seen.value)}
        row["playing_us"] = seconds(lambda: actor.roll(lineup), 5) / len(seen.value)
    with connected("local"):
        import ray

        from sparring.runtime.cluster.parcels import GameParcel
        from sparring.runtime.cluster.pool import Pool
        from sparring.runtime.cluster.worker import Order

        brief = brief_for(role, game, recipe, 128)
        pool = Pool(1, GameParcel.of(game), agent, brief)
        pool.wait_for_the_first()
        order, (worker,) = Order("", brief, 0, {"": (ray.put(agent), None)}, {"": 1.0}, 1, 0), pool.ready()
        row["message_us"] = seconds(lambda: ray.get(worker.roll.options(num_returns=2).remote(order)[1]), 300)
    sizes = {"bytes_a_decision": round(sum(column.nbytes for column in seen) / len(seen.value))}
    write_table(
        "cluster_costs",
        [{k: round(v * 1e6, 1) for k, v in row.items()} | sizes | {"weights_bytes": len(pickle.dumps(agent))}],
    )


if __name__ == "__main__":
    if "SPARRING_ISOLATED" not in os.environ:
        os.environ |= {"SPARRING_ISOLATED": "1", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex()
        os.execvp("unshare", ["unshare", "--net", sys.executable, "-m", "benchmarks.cluster", *sys.argv[1:]])
    FOLDER.mkdir(parents=True, exist_ok=True)
    shell(f"ip link set lo up; ip link add br0 type bridge; ip addr add {HEAD}/24 dev br0; ip link set br0 up")
    for part in sys.argv[1:]:
        globals()[part]()
