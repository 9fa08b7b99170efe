"""Half the first release's five minutes of microRTS, against its agent and the Java bots. It needs an idle machine.

    python -m benchmarks.games.microrts.half_the_time [two_cores] [sixteen_workers]

It resumes: runs stay in runs/half_the_time, and rows that are in the table are kept.
"""

import functools
import sys

import sparring
from benchmarks.common import RUNS, fill_table, read_table
from benchmarks.release import NOW, RELEASE, run_script
from sparring.runtime.resources import usable_cores

FOLDER, SEEDS, MATCH_SEED = RUNS / "half_the_time", (0, 1, 2), 2027
BOTS = ("workerRushAI", "coacAI", "mayari")
TRAIN = """
import json, sys, sparring
folder, options = json.loads(sys.argv[1])
print(sparring.train("microrts", folder, **options).steps)
"""


@functools.cache
def trained(name, seed):
    """The run's folder, and its steps."""
    version, cores, options = (RELEASE, 2, {"minutes": 5}) if name == "release" else (NOW, 2, {"minutes": 2.5})
    if name == "sixteen_workers":
        cores, options = None, {"minutes": _minutes_for_sixteen(), "settings": {"compute.threads": 16}}
    folder = FOLDER / f"{name}-{seed}"
    return folder, run_script(version, TRAIN, str(folder), options | {"seed": seed}, cores=cores)


def _minutes_for_sixteen():
    """45 seconds; with fewer than 16 cores, as long as it takes them to do the steps that are projected for 16."""
    if usable_cores() >= 16:
        return 0.75
    (row,) = (row for row in read_table("scaling_projection") if row["game"] == "microrts")
    return 0.75 * float(row["projected_decisions_a_second"]) / float(row["decisions_a_second_here"])


def played(name, seed, opponent):
    folder, steps = trained(name, seed)
    is_bot = opponent in BOTS
    other = f"java:{opponent}" if is_bot else trained("release", int(opponent[-1]))[0]
    report = sparring.match("microrts", folder, other, games=200 if is_bot else 1000, seed=MATCH_SEED)
    counts = {key: getattr(report, key) for key in ("games", "wins", "draws", "losses", "score")}
    return {"steps": steps, **counts, **dict(zip(("low", "high"), report.interval, strict=True))}


if __name__ == "__main__":
    runs = [(name, seed) for name in sys.argv[1:] or ["two_cores"] for seed in SEEDS[: 3 if name == "two_cores" else 1]]
    for run in [*(("release", seed) for seed in SEEDS), *runs]:
        trained(*run)
    opponents = [*(f"release-{seed}" for seed in SEEDS), *BOTS]
    jobs = {(*run, opponent): functools.partial(played, *run, opponent) for run in runs for opponent in opponents}
    fill_table("half_the_time", jobs, ("run", "seed", "opponent"))
