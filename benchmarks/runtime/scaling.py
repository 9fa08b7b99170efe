"""How training scales on this machine, beside the first release. It needs Linux and an idle machine.

    python -m benchmarks.runtime.scaling [table] [paths] [projection] [exchange]

`table`, the default, trains with no settings on 1, 2, 4, ... cores, with twice as many workers as cores, and on a GPU
if there is one. Each part replaces its table in benchmarks/results.
"""

import contextlib
import statistics
import sys
import tempfile
import time

import numpy as np
import torch
import torch.distributed as dist

import sparring
from benchmarks.common import machine, write_table
from benchmarks.release import NOW, RELEASE, run_script
from sparring.runtime.group import Group
from sparring.runtime.placement import Placement
from sparring.runtime.resources import usable_cores
from sparring.runtime.runner import Learners
from sparring.runtime.shared_memory import SharedMemory
from sparring.runtime.worker import Command

SECONDS, STRETCHES = 8, 4
GAMES = {
    "microrts": ("microrts", {"settings": {"imitation.share": 0.005}}),
    "microrts, no demos": ("microrts", {"demos": []}),
    "moba": ("moba", {}),
    "connect four": ("openspiel:connect_four", {}),
    "leduc": ("openspiel:leduc_poker", {}),
}
PATHS = {
    "lstm": ("microrts", {"demos": [], "settings": {"network.lstm": 64}}),
    "pettingzoo": ("pettingzoo:examples.duel", {}),
}
# The league's first seconds in a run of five minutes, as (seconds, steps) after each update.
LEAGUE = """
import contextlib, json, sys, tempfile, time, sparring
game, options, seconds = json.loads(sys.argv[1])
marks = []
def note(progress):
    if progress.phase == "league":
        marks.append((time.perf_counter(), progress.steps))
        if len(marks) > 8 and marks[-1][0] - marks[2][0] > seconds:
            raise KeyboardInterrupt
with tempfile.TemporaryDirectory() as folder, contextlib.suppress(KeyboardInterrupt):
    sparring.train(game, folder, on_progress=note, **options)
print(json.dumps(marks[2:]))
"""


def speed_in(marks):
    """Decisions a second, and the lowest and highest in a few stretches."""
    seconds, steps = np.array(marks)[np.linspace(0, len(marks) - 1, STRETCHES + 1).astype(int)].T
    speeds = np.diff(steps) / np.diff(seconds)
    whole = (steps[-1] - steps[0]) / (seconds[-1] - seconds[0])
    return {"decisions_a_second": round(whole), "lowest": round(speeds.min()), "highest": round(speeds.max())}


def measure(name, version, cores, **settings):
    game, options = (GAMES | PATHS)[name]
    settings = {f"compute.{key}": value for key, value in settings.items()}
    options = options | {"settings": options.get("settings", {}) | settings}
    row = {
        "game": name,
        "version": version,
        "cores": cores,
        "settings": " ".join(f"{k}={v}" for k, v in settings.items()),
    }
    return row | speed_in(run_script(version, LEAGUE, game, options, SECONDS, cores=cores))


def table():
    most, rows = usable_cores(), []
    counts = sorted({*(2**power for power in range(most.bit_length())), most})
    print(f"{'game':20}{'cores':>6}{RELEASE:>10}{'now':>10}{'/ release':>11}{'/ one core':>12}  settings")
    for name in GAMES:
        arms = [(cores, {}) for cores in counts]
        arms += [(min(2, most), {"threads": 2 * min(2, most)})] * (name in ("microrts", "leduc"))
        arms += [(most, {"device": "cuda"})] * torch.cuda.is_available()
        for cores, settings in arms:
            old, new = (measure(name, version, cores, **settings) for version in (RELEASE, NOW))
            rows += [old, new]
            before, now = old["decisions_a_second"], new["decisions_a_second"]
            one = next(row["decisions_a_second"] for row in rows if (row["game"], row["version"]) == (name, NOW))
            print(f"{name:20}{cores:6}{before:10,}{now:10,}{now / before:11.2f}{now / one:12.2f}  {new['settings']}")
    write_table("scaling", [row | {"machine": machine()} for row in rows])


COMMANDS = """
import json, sys, tempfile, time, sparring
def timed(function, *arguments, **options):
    began = time.perf_counter()
    function(*arguments, **options)
    return round(time.perf_counter() - began, 1)
with tempfile.TemporaryDirectory() as folder:
    settings = {"budget.steps": 200_000, "league.snapshots": 6, "measure.share": 0}
    sparring.train("microrts", f"{folder}/run", demos=[], start="champion", settings=settings)
    print(json.dumps({
        "match": timed(sparring.match, "microrts", "champion", "champion", games=10_000),
        "rate": timed(sparring.rate, f"{folder}/run", games=100),
        "levels": timed(sparring.levels, f"{folder}/run", 5, f"{folder}/levels"),
    }))
"""


def paths():
    """The slower ways of training, and the commands that measure, on all the cores."""
    rows = [measure(name, version, usable_cores()) for name in PATHS for version in (RELEASE, NOW)]
    write_table("scaling_paths", rows)
    commands = [{"version": version} | run_script(version, COMMANDS) for version in (RELEASE, NOW)]
    write_table("scaling_commands", commands)
    print(*rows, *commands, sep="\n")


def _time_between_meetings(worker):
    """Note the CPU time that this worker spends from each meeting to the next."""
    worker.spans, meet, left = [], SharedMemory.meet, [time.thread_time()]

    def timed(memory):
        worker.spans.append(time.thread_time() - left[0])
        meet(memory)
        left[0] = time.thread_time()

    SharedMemory.meet, worker.unpatched = timed, meet


def _spans(worker):
    SharedMemory.meet = worker.unpatched
    return [worker.spans]


def _profiled(name, workers, updates=8):
    """Each worker's CPU time between meetings [workers, meetings], and (seconds, steps) after each update."""
    (game, options), found, marks = GAMES[name], {}, []
    update = Learners.update

    def noting(learners, *arguments):
        found["group"] = learners._runners.group
        return update(learners, *arguments)

    def note(progress):
        marks.extend([(time.perf_counter(), progress.steps)] * (progress.phase == "league"))
        if len(marks) == 3:
            found["group"].run(Command(_time_between_meetings))
        elif len(marks) == 3 + updates:
            found["spans"] = found["group"].run(Command(_spans, (), lambda parts: sum(parts, [])))  # noqa: RUF017
            raise KeyboardInterrupt

    Learners.update = noting
    settings = options.get("settings", {}) | {"compute.threads": workers}
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(KeyboardInterrupt):
        # As many updates between snapshots as if each worker had a core.
        minutes = 5 * max(1, workers / usable_cores())
        sparring.train(game, folder, minutes=minutes, **options | {"settings": settings}, on_progress=note)
    Learners.update = update
    return np.array(found["spans"]), marks[2:]


def projection():
    """Run 16 workers on whatever cores there are. With a core each, every span would take as long as its slowest."""
    rows = []
    for name in ("microrts", "moba"):
        one = measure(name, NOW, 1)["decisions_a_second"]
        spans, marks = _profiled(name, 16)
        steps, updates = marks[-1][1] - marks[0][1], len(marks) - 1
        is_serial = spans[0] > 10 * spans[1:].mean(0)
        parts = {
            "all_working": spans[:, ~is_serial].mean(0).sum(),
            "waiting_for_the_slowest": (spans.max(0) - spans.mean(0))[~is_serial].sum(),
            "first_worker_alone": spans.max(0)[is_serial].sum(),
        }
        speed = steps / float(sum(parts.values()))
        rows.append(
            {"game": name, "workers": 16, "updates": updates, "meetings_an_update": round(spans.shape[1] / updates)}
            | {f"{part}_ms": round(1000 * float(seconds) / updates, 1) for part, seconds in parts.items()}
            | {"decisions_a_second_here": speed_in(marks)["decisions_a_second"]}
            | {"projected_decisions_a_second": round(speed), "one_core": one, "ratio": round(speed / one, 1)}
        )
        print(rows[-1], flush=True)
    write_table("scaling_projection", rows)


def _sums(worker, file, size):
    """Milliseconds for one sum, each way."""
    options = dist.ProcessGroupGloo._Options()
    options._devices = [dist.ProcessGroupGloo.create_device(hostname="127.0.0.1")]
    gloo, values = (
        dist.ProcessGroupGloo(dist.FileStore(file, worker.count), worker.rank, worker.count, options),
        torch.zeros(size),
    )
    ways = {"shared_memory": lambda: worker.add_up(values.numpy()), "gloo": lambda: gloo.allreduce([values]).wait()}
    found = {}
    for name, way in ways.items():
        marks = [(way(), time.perf_counter())[1] for _ in range(300)]
        found[f"{name}_ms"] = round(1000 * float(statistics.median(np.diff(marks))), 3)
    return found


def exchange():
    """Summing the default microRTS network's gradient, through shared memory and through torch.distributed."""
    with Group(Placement(("cpu",) * max(2, usable_cores()))) as group, tempfile.TemporaryDirectory() as folder:
        row = {"workers": group.count} | group.run(Command(_sums, (f"{folder}/store", 130_000)))
    print(row)
    write_table("scaling_exchange", [row])


if __name__ == "__main__":
    for part in sys.argv[1:] or ["table"]:
        {"table": table, "paths": paths, "projection": projection, "exchange": exchange}[part]()
