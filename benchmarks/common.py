"""Result tables, and the machine that they were measured on."""

import contextlib
import csv
import os
import platform
import re
import statistics
from collections.abc import Callable
from pathlib import Path

import filelock
import matplotlib
from scipy import stats

from sparring.web.pages import STYLE

RESULTS = Path(__file__).with_name("results")
RUNS = Path("runs")
OUTSIDE_DATA = Path(os.environ.get("SPARRING_DATA", "../shared"))


def read_table(name: str) -> list[dict[str, str]]:
    path = RESULTS / f"{name}.csv"
    return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []


def write_table(name: str, rows: list[dict]) -> None:
    RESULTS.mkdir(exist_ok=True)
    with (RESULTS / f"{name}.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def machine() -> str:
    return f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"


def fill_table(name: str, jobs: dict[tuple, Callable[[], dict]], keys: tuple[str, ...]) -> list[dict]:
    """Run the jobs whose keys have no row yet, saving after each. Two processes may work on one table."""
    for key, job in jobs.items():
        wanted = dict(zip(keys, map(str, key), strict=True))
        claim = filelock.FileLock(RUNS / "locks" / re.sub(r"\W+", "-", f"{name}-{key}"))
        with contextlib.suppress(filelock.Timeout), claim.acquire(blocking=False):
            if not any(wanted.items() <= row.items() for row in read_table(name)):
                row = wanted | {column: round(x, 4) if isinstance(x, float) else x for column, x in job().items()}
                print(name, *row.values(), flush=True)
                with filelock.FileLock(RUNS / "locks" / name):
                    write_table(name, sorted([*read_table(name), row], key=lambda row: [row[k] for k in keys]))
    return read_table(name)


def mean_and_margin(values) -> str:
    """With Student's 95% interval."""
    values = [float(value) for value in values]
    return f"{statistics.fmean(values):.3f} ± {stats.t.ppf(0.975, len(values) - 1) * stats.sem(values):.3f}"


def save_figure(name: str, draw) -> None:
    with matplotlib.rc_context(STYLE | {"svg.hashsalt": name}):
        draw().savefig(Path(__file__).parents[1] / "docs" / "figures" / f"{name}.svg", metadata={"Date": None})
