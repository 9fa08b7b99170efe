"""How long three commands take with nothing compiled, beside the first release. It needs an idle machine.

python -m benchmarks.first_use
"""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.common import OUTSIDE_DATA, write_table
from benchmarks.release import NOW, RELEASE, source_of

COMMANDS = {
    "match": ["match", "microrts", "champion", "worker_rush", "--games", "2"],
    "chess predict": ["chess", "predict", "startpos"],
    "audit": ["audit", str(min((OUTSIDE_DATA / "sc2").rglob("*.SC2Replay")))],
}


def first_and_second(version, words):
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(2):
            began, own = time.perf_counter(), {"PYTHONPATH": str(source_of(version)), "NUMBA_CACHE_DIR": cache}
            subprocess.run(
                [sys.executable, "-m", "sparring", *words], env=os.environ | own, capture_output=True, check=True
            )
            yield round(time.perf_counter() - began, 1)


if __name__ == "__main__":
    rows = []
    for name, words in COMMANDS.items():
        for version in sys.argv[1:] or (RELEASE, NOW):
            first, second = first_and_second(version, words)
            rows.append({"command": name, "version": version, "first_seconds": first, "second_seconds": second})
            print(rows[-1], flush=True)
    write_table("first_use", rows)
