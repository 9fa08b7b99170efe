"""Run Python with this checkout's sparring, or with the first release's, on a chosen number of cores."""

import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from benchmarks.common import RUNS

RELEASE, NOW = "f9bdba1", "now"
ROOT = Path(__file__).parents[1]


def source_of(version):
    if version == NOW:
        return ROOT / "src"
    if not (folder := RUNS / "release").exists():
        archive = subprocess.check_output(["git", "archive", RELEASE, "src", "docs", "README.md"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return (folder / "src").resolve()


def run_script(version, script, *arguments, cores=None):
    """The script gets its arguments as JSON, and its last line of output is read as JSON."""
    chosen = sorted(os.sched_getaffinity(0))[:cores]
    said = subprocess.check_output(
        [sys.executable, "-c", script, json.dumps(arguments)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [source_of(version), ROOT]))},
        preexec_fn=lambda: os.sched_setaffinity(0, chosen),
    )
    return json.loads(said.splitlines()[-1])
