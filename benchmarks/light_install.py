"""Install sparring with no extras in a fresh environment, weigh that, and run the players' and analysts' commands.

python -m benchmarks.light_install
"""

import shlex
import subprocess
import tempfile
import venv
from pathlib import Path

from benchmarks.common import write_table
from benchmarks.manual import ROOT, furnish

COMMANDS = [
    "match microrts champion worker_rush --games 2 --record games",
    "match moba champion scripted --games 2",
    "match chess champion random --games 2",
    "chess predict startpos --rating 1200",
    "chess score games.pgn --per-bin 30 --html score.html",
    "chess review my-games.pgn --html review.html --study study.pgn",
    "chess engine",
    "audit Replays --html audit.html --csv rows.csv",
    "audit games",
]
PAGES = ["microrts", "moba --against scripted", "chess", "games/some-file.sparring"]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        folder, environment = Path(home), Path(home, "environment")
        venv.create(environment, with_pip=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", ROOT], check=True)
        size = sum(path.lstat().st_size for path in environment.rglob("*"))
        assert not list(environment.glob("lib/*/site-packages/torch"))
        furnish(folder)
        sparring = environment / "bin/sparring"
        for command in COMMANDS:
            subprocess.run([sparring, *shlex.split(command)], cwd=folder, input=b"uci\nquit\n", check=True)
        for page in PAGES:
            words = [sparring, "play", *page.split(), "--no-browser"]
            with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE) as server:
                assert b"http://127.0.0.1" in server.stdout.readline()
                server.terminate()
    write_table("light_install", [{"megabytes": round(size / 1e6), "commands": len(COMMANDS) + len(PAGES)}])
