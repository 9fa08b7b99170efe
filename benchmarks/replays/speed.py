"""The audit beside s2protocol: whether they decode the same events, and how fast. Needs an idle machine.

python -m benchmarks.replays.speed [agreement]
"""

import collections
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sparring
from benchmarks.common import OUTSIDE_DATA, machine, write_table
from benchmarks.replays import oracle

REPLAYS = OUTSIDE_DATA / "sc2/replays"
ROUNDS = 3
# Each copy's match gets a key of its own, so that its row is kept as that of another game would be.
_MEMORY = """
import json, resource, sys, uuid, sparring
from sparring.replays import files as audit_files
real = audit_files.fingerprint
audit_files.fingerprint = lambda game: real(game)._replace(key=uuid.uuid4().bytes)
audit_files._FILES_FOR_PROCESSES = 10**9
games = len(sparring.audit(sys.argv[1], csv=sys.argv[2]).games)
print(json.dumps([games, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10]))
"""


def agreement(files: list[Path]) -> None:
    counts = collections.Counter(map(oracle.agrees, files))
    row = {"files": len(files), "read_by_s2protocol": len(files) - counts[None], "equal": counts[True]}
    print(row)
    write_table("replay_agreement", [row])


def their_seconds(files: list[Path]) -> float:
    """Decoding only: unpacking the archive is not timed."""
    seconds = 0.0
    for build, events, tracked in map(oracle.parts, files):
        protocol, newest = oracle.protocol(build), oracle.protocol(oracle.NEWEST)
        start = time.perf_counter()
        collections.deque(protocol.decode_replay_game_events(events), 0)
        collections.deque(newest.decode_replay_tracker_events(tracked), 0)
        seconds += time.perf_counter() - start
    return seconds


def our_seconds(files: list[Path], cores: int | None) -> float:
    start = time.perf_counter()
    sparring.audit(files, cores=cores)
    return time.perf_counter() - start


def peak_megabytes(times: int) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        for copy in range(times):
            shutil.copytree(REPLAYS, Path(folder, str(copy)))
        command = [sys.executable, "-c", _MEMORY, folder, str(Path(folder, "rows.csv"))]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def speed(files: list[Path]) -> None:
    files = [path for path in files if oracle.protocol(oracle.parts(path)[0])]
    sparring.audit(files)
    rows = []
    for turn in range(ROUNDS):
        some = files[turn::ROUNDS]
        theirs, ours, together = their_seconds(some), our_seconds(some, 1), our_seconds(some, None)
        row = {"files": len(some), "s2protocol_s": theirs, "one_core_s": ours, "all_cores_s": together}
        rows.append({key: round(value, 3) for key, value in (row | {"ratio": theirs / ours}).items()})
    write_table("replay_speed", [row | {"machine": machine()} for row in rows])
    memory = [dict(zip(("games", "peak_mib"), peak_megabytes(times), strict=True)) for times in (1, 10)]
    write_table("replay_memory", memory)
    print(*rows, *memory, sep="\n")


if __name__ == "__main__":
    (agreement if sys.argv[1:] == ["agreement"] else speed)(sorted(REPLAYS.rglob("*.SC2Replay")))
