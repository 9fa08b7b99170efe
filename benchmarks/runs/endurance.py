"""Long runs: being killed, and a very large league. Name the parts to run:

    python -m benchmarks.runs.endurance kills large_league start_up

The last two are timed, and need an idle machine.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import numpy as np

import sparring
from benchmarks.common import RUNS, write_table
from sparring.agents.storage import load_agent
from sparring.games.registry import load_game
from sparring.measure.scores import Tally
from sparring.runs import budget
from sparring.runs import train as runs
from sparring.runs.run_folder import RunFolder

GAME, FOLDER = "openspiel:kuhn_poker", RUNS / "endurance"


def kills():
    """It saves after every update and freezes often, so that many kills land in a write. Forking saves the imports."""
    shutil.rmtree(path := FOLDER / "kills", ignore_errors=True)
    budget.SECONDS_BETWEEN_SAVES, rng, spec = 0, random.Random(0), load_game(GAME).spec
    settings = {"budget.steps": 20_000_000, "league.snapshots": 2000, "rollout.decisions": 1024, "compute.threads": 1}
    whole, mid_write, before, finished = 0, 0, None, 0
    for _ in range(51):
        began, started = os.pipe()
        if not (child := os.fork()):
            told = lambda progress, started=started: os.write(started, f"{progress.steps}\n".encode())  # noqa: E731
            try:
                runs.train(GAME, path, settings=settings, on_progress=told)
            finally:
                os._exit(1)
        os.close(started)
        with os.fdopen(began) as news:
            # The first is let run until it has a league. The others die at any moment, in starting up too.
            first = [news.readline() for _ in range(0 if before else 9)]
            time.sleep(rng.uniform(0, 2.5))
            os.kill(child, signal.SIGKILL)
            finished += os.waitpid(child, 0)[1] != signal.SIGKILL
            counts = [int(line) for line in [*first, *news]]
        folder = RunFolder(path)
        state = folder.read(verified=True)
        mid_write += any(path.rglob("*.partial"))
        tensors = folder.load_tensors(state)
        for member in state.league.frozen()[-3:]:
            load_agent(folder.agent_folder(member.name), spec)
        if before:
            (old, old_tensors), main = before, state.league.members["main"]
            is_continued = counts[:1] in ([], [old.steps]) and state.steps >= max([old.steps, *counts[:-1]])
            has_all = set(old.league.members) <= set(state.league.members) and state.games >= old.games
            # A live exploiter's payoffs are dropped whenever it restarts.
            met = set(old.league.payoffs.records["main"]) & {member.name for member in old.league.frozen()}
            has_all &= met <= set(state.league.payoffs.records["main"])
            whole += (
                is_continued
                and has_all
                and tensors["main"]["weights.0.step"] >= old_tensors["main"]["weights.0.step"]
                and main.steps > 0
            )
        before = state, tensors
    row = {"kills": 50, "whole_resumes": int(whole), "left_a_partial_file": mid_write, "ended_by_itself": finished}
    write_table("kills", [row | {"steps": state.steps, "players": len(state.league.members)}])


def large_league():
    """A short microRTS run's league is grown with copies that the main agent has met, and then trained on."""
    rows, settings = [], {"league.snapshots": 1, "measure.share": 0, "budget.steps": 200_000}
    for players in (100, 1000):
        shutil.rmtree(path := FOLDER / f"league-{players}", ignore_errors=True)
        source = sparring.train("microrts", path, demos=[], start="champion", settings=settings).agent
        folder, rng = RunFolder(path), np.random.default_rng(0)
        state, league = folder.read_league()
        while len(frozen := league.frozen()) < players:
            for other in rng.choice(len(frozen), 30):
                league.report(
                    league.members["main"], frozen[other], Tally.of(rng.integers(2, size=8)), state.recipe.league
                )
            shutil.copytree(source, folder.agent_folder(league.snapshot(league.members["main"]).name))
        folder.save(state)
        script = f"""
import re, sparring
seen = []
def note(progress):
    seen.extend([progress.steps_per_second] * (progress.phase == "league"))
sparring.train("microrts", {str(path)!r}, settings={{"budget.steps": 2_500_000}}, on_progress=note)
# Not getrusage, whose peak includes the parent's.
print([seen[-2], int(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1]) / 1024])"""
        speed, memory = json.loads(subprocess.check_output([sys.executable, "-c", script]))
        rows.append({"frozen_players": players, "steps_a_second": round(speed), "peak_mib": round(memory)})
        shutil.rmtree(path)
    write_table("large_league", rows)


def start_up():
    def seconds(*arguments, until):
        began = time.monotonic()
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen([sys.executable, "-m", "sparring", *arguments], **output) as process:
            next(line for line in process.stdout if until in line)
            process.kill()
            return round(time.monotonic() - began, 2)

    rows = [{"command": "--help", "seconds": float(np.median([seconds("--help", until="Commands") for _ in range(5)]))}]
    for game in ("microrts", "openspiel:leduc_poker", "moba"):
        shutil.rmtree(path := FOLDER / "start", ignore_errors=True)
        rows.append({"command": f"train {game}", "seconds": seconds("train", game, "--out", path, until="steps/s")})
    write_table("start_up", rows)


if __name__ == "__main__":
    for part in sys.argv[1:]:
        globals()[part]()
