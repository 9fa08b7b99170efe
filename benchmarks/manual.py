"""Run every `sparring` command in this manual and in the first release's, with small budgets, outside the checkout.

    python -m benchmarks.manual

It uses whichever sparring Python imports, so it also checks an installed wheel. It needs the Java engine,
Stockfish and the outside data. Commands for a cluster are left to benchmarks/runtime/cluster.py.
"""

import contextlib
import io
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import traceback
import urllib.request
from pathlib import Path
from unittest import mock

import sparring
from benchmarks.common import OUTSIDE_DATA, write_table
from benchmarks.release import RELEASE, source_of
from sparring.chess.rules.pgn_files import zstd
from sparring.cli import main, play

ROOT, DATA = Path(__file__).parents[1], OUTSIDE_DATA.resolve()
SMALL = "--set rollout.decisions=512 --set league.snapshots=1 --set measure.share=0 --set rollout.matches=16"


def commands_in(page):
    lines = "\n".join(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S)).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line.startswith("sparring ")]


def furnish(folder):
    """What the manual takes its reader to have."""
    for example in (ROOT / "examples").glob("*.py"):
        shutil.copy(example, folder)
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target", folder / "site"]
    subprocess.run([sys.executable, "-m", "pip", *install, ROOT / "examples/plugin"], check=True)
    sys.path.append(str(folder / "site"))
    (folder / "my_game.py").write_text("from duel import Duel as env\n\ndef make_env(size):\n    return env()\n")
    with zstd.open(DATA / "chess/games/test.pgn.zst", "rt") as file:
        games = ["[Event " + game for game in file.read(1_500_000).split("[Event ")[1:-1]]
    (folder / "games.pgn").write_text("".join(games))
    own = [re.sub(r'\[White "\w+', '[White "Ann', game) for game in games if "%eval" in game][:6]
    (folder / "my-games.pgn").write_text("".join(own))
    for name in ("train.pgn.zst", "lichess_db_standard_rated_2024-01.pgn.zst"):
        (folder / name).write_bytes(zstd.compress("".join(games).encode()))
    replays = sorted((DATA / "sc2").rglob("*.SC2Replay"))[::20]
    for name in ("Replays", "Bots"):
        (folder / name).mkdir()
        for number, replay in enumerate(replays):
            shutil.copy(replay, folder / name / f"{number}.SC2Replay")
    shutil.copy(replays[0], folder / "game.SC2Replay")
    (recording,) = sparring.match("microrts", "worker_rush", "light_rush", games=4, record=folder / "games").recordings
    Path(recording).rename(folder / "games/some-file.sparring")


def shrunk(words):
    text = re.sub(r" --minutes \S+| --set budget.steps=\S+", "", shlex.join(words[1:]))
    text = re.sub(r"--games \d+", "--games 6", text)
    extras = {"train": f"--set budget.steps=1500 {SMALL}", "exploit": "--minutes 0.02", "play": "--no-browser"}
    extras |= {"levels": "--games 4", "match": "--games 4" * ("--games" not in text)}
    extras |= {"chess train": "--set budget.steps=500", "chess review": "--last 6", "chess score": "--per-bin 30"}
    return shlex.split(f"{text} {extras.get(' '.join(words[1 : 3 if words[1] == 'chess' else 2]), '')}")


def succeeds(words):
    said = io.StringIO()

    def visit(_):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b"<script" in opener.open(re.search(r"Open (\S+)", said.getvalue())[1]).read()
        raise KeyboardInterrupt

    with (
        mock.patch.object(sys, "argv", ["sparring", *words]),
        mock.patch.object(play, "time", mock.Mock(sleep=visit)),
        contextlib.redirect_stdout(said),
    ):
        try:
            main.main()
        except SystemExit as exit_:
            return exit_.code in (0, None) or (words[0], exit_.code) == ("audit", 3)
        except Exception:
            traceback.print_exc()
    return False


if __name__ == "__main__":
    roots, failed, count = (source_of(RELEASE).parent, ROOT), [], 0
    pages = [page for root in roots for page in [root / "README.md", *sorted(root.glob("docs/**/*.md"))]]
    commands = [words for page in pages for words in commands_in(page) if "--ray" not in words]
    with tempfile.TemporaryDirectory() as workspace, contextlib.chdir(workspace):
        furnish(Path(workspace))
        made = {}
        for words in map(list, dict.fromkeys(map(tuple, commands))):
            if "--out" in words:  # Pages use one name for different things.
                out, kind = words[words.index("--out") + 1], shrunk(words)
                if made.setdefault(out, kind) != kind:
                    shutil.rmtree(out, ignore_errors=True)
            count += 1
            if not succeeds(shrunk(words)):
                failed.append(words)
                print("FAILED:", shlex.join(words), flush=True)
    write_table("manual", [{"commands": count, "failed": len(failed)}])
    print(f"{count - len(failed)} of {count} commands ran, from {Path(sparring.__file__).parent}.")
    sys.exit(bool(failed))
