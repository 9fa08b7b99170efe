"""Every command that writes or runs long, against each way of losing work."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import sparring as api
from sparring.chess.engines import stockfish
from sparring.cli.progress import ProgressDisplay
from sparring.core.recording import read_recording
from sparring.replays import files as audit_files
from sparring.runs.tournament import Tournament
from tests.chess.helpers import styled_games
from tests.replays.starcraft import forge

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="These use POSIX signals, links and file names.")
GAME = "openspiel:connect_four(rows=5,columns=5)"
SMALL = {"rollout.decisions": 512, "rollout.matches": 32, "network.hidden": [8], "league.snapshots": 3}
SET = " ".join(f"--set '{key}={value}'" for key, value in SMALL.items())
CHESS = "--set network.blocks=1 --set learning.batch=128"
REVIEW = "chess review games.pgn --player Ann --rating 1200"
BLUNDER = '[White "Bob"]\n[Black "Ann"]\n\n1. e4 e5 2. Nf3 Nc6 3. Bc4 Qh4 4. Nxh4 Nf6 5. d3 Bc5 1-0\n\n'

# The command, with {} for its output; that output's name; and one of its inputs.
FILES = {
    "audit --html": ("audit replays --html {}", "a.html", "replays/0.SC2Replay"),
    "audit --csv": ("audit replays --csv {}", "a.csv", "replays/0.SC2Replay"),
    "audit --log": ("audit replays --log {}", "a.csv", "replays/0.SC2Replay"),
    "audit --fit-limits": ("audit replays --limits club.toml --fit-limits {}", "a.toml", "club.toml"),
    "chess review --html": (REVIEW + " --engine none --html {}", "a.html", "games.pgn"),
    "chess review --study": (REVIEW + " --engine none --study {}", "a.pgn", "games.pgn"),
    "chess score --html": ("chess score games.pgn --per-bin 20 --html {}", "a.html", "games.pgn"),
    "report": ("report run --out {}", "a.html", "run/run.json"),
}
FOLDERS = {
    "train": (f"train '{GAME}' --demos demos --out {{}}", "demos"),
    "chess train": ("chess train . --out {}", "."),
    "exploit": (f"exploit '{GAME}' run --out {{}}", "run"),
    "levels": ("levels run --out {}", "run"),
    "export": ("export run --out {}", "run"),
    "surgery": ("surgery run --out {}", "run"),
}
ADDS_TO_A_FOLDER = {
    "match": (f"match '{GAME}' random random --games 1000000 --record {{}}",),
    "play": (f"play '{GAME}' --against random --no-browser --record {{}}",),
}
# The command; what its last words have in them; and what it must have left.
LONG = {
    "train": (f"train '{GAME}' --out new {SET}", "saved in new", "new/report.html"),
    "exploit": (f"exploit '{GAME}' run {SET}", "saved in exploits/run-1", "exploits/run-1/agent.json"),
    "match": (f"match '{GAME}' run random --games 1000000 --record new", "recorded in new", "new/*.sparring"),
    "rate": ("rate run --games 100000", "stored in run", "run/run.json"),
    "levels": ("levels run --count 2 --games 20 --out new", "are in new", "new/level-2/agent.json"),
    "audit": ("audit replays --csv a.csv --html a.html", "of 4 files", "a.unfinished.csv"),
    "chess train": (
        f"chess train games.pgn --out new {CHESS} --set learning.epochs=1e6",
        "saved in new",
        "new/learners*",
    ),
    "chess review": (REVIEW + " --html a.html", "verdicts", None),
    "chess score": ("chess score games.pgn --engine stockfish --depth 1 2 --per-bin 8", "depth 1 had matched", None),
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "replays").mkdir()
    for seed in range(4):
        forge.write(folder / f"replays/{seed}.SC2Replay", forge.together(forge.person(0), forge.person(1)), seed=seed)
    (folder / "games.pgn").write_text(styled_games(8) + BLUNDER)
    (folder / "club.toml").write_text("# Ours\n[[orders]]\nseconds = 5\nmost = 9999\n")
    api.match(GAME, "random", "random", games=2, record=folder / "demos")
    api.train(GAME, folder / "run", settings=SMALL | {"budget.steps": 3000, "measure.share": 0})
    return folder


@pytest.fixture
def command(sparring, inputs, tmp_path):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    return lambda line: sparring(*shlex.split(line))


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def assert_refused(command, line, cause):
    before = everything()
    status, out, error = command(line)
    assert (status, out, error.count("\n")) == (1, "", 1) and cause in error
    assert everything() == before


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_replaced_only_if_it_is_the_commands_own(command, name):
    line, output, _ = FILES[name]
    line, path = line.format(output), Path(output)
    path.write_text("[learner]\nclip = 0.1\n")
    assert_refused(command, line, "--force")
    assert command(f"{line} --force")[0] == 0
    own = path.read_text()
    path.chmod(0o600)
    assert "clip = 0.1" not in own and command(line)[0] == 0 and path.stat().st_mode & 0o777 == 0o600
    path.write_text(own + (BLUNDER if output.endswith("pgn") else "# My notes\n"))
    assert_refused(command, line, "--force")


@pytest.mark.parametrize(
    ("first", "second"), [("audit --csv", "audit --log"), ("chess review --html", "report"), ("report", "audit --html")]
)
def test_another_commands_output_is_foreign(command, first, second):
    assert command(FILES[first][0].format(FILES[first][1]))[0] == 0
    assert_refused(command, FILES[second][0].format(FILES[first][1]), "--force")


def test_a_note_inside_a_study_or_a_page_is_kept(command):
    line = f"{REVIEW} --engine none --study a.pgn --html a.html"
    assert command(line)[0] == 0
    for path, old in ((Path("a.pgn"), "of the time."), (Path("a.html"), "</h1>")):
        own = path.read_text()
        path.write_text(own.replace(old, f"{old} Ann, look at this.", 1))
        assert_refused(command, line, "--force")
        path.write_bytes(own.replace("\n", "\r\n").encode())
    assert command(line)[0] == 0


def test_a_study_among_the_games_is_not_read_as_games(command):
    line = "chess review . --player Ann --rating 1200 --engine none --study a.pgn --json"
    assert json.loads(command(line)[1]) == json.loads(command(line)[1])


@pytest.mark.parametrize("name", FILES)
def test_an_input_is_never_replaced(command, name):
    line, output, given = FILES[name]
    assert_refused(command, line.format(given) + " --force", given)
    Path(output).symlink_to(given)
    assert_refused(command, line.format(output) + " --force", "is an input")


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_in_use_is_refused(command, name):
    line, given = FOLDERS[name]
    for place in ("replays", "club.toml", given):
        assert_refused(command, line.format(place), "new or empty folder")


@pytest.mark.parametrize("name", FILES | FOLDERS | ADDS_TO_A_FOLDER)
def test_a_place_that_cannot_be_written_is_refused_before_the_work(command, name, monkeypatch):
    monkeypatch.setattr(ProgressDisplay, "show", lambda *_, **__: pytest.fail("The work began."))
    Path("locked").mkdir(0o500)
    line, last = (FILES | FOLDERS | ADDS_TO_A_FOLDER)[name][0], FILES[name][1] if name in FILES else "new"
    for place in ("club.toml", "locked" if os.geteuid() else "/proc/self"):  # Permissions do not bind root.
        assert_refused(command, line.format(f"{place}/{last}"), "Cannot write")


def signal_during_the_work(monkeypatch, name, number):
    """Once something has been finished."""
    show, fill, play, calls = ProgressDisplay.show, Tournament.fill, Tournament.play, []

    def count(is_work, needed):
        calls.extend([None] * bool(is_work))
        if is_work and len(calls) == needed:
            os.kill(os.getpid(), number)

    def showing(display, done, *lines, phase=""):
        when = {
            "chess review": "choosing examples",
            "chess score": "depth 2",
            "train": "league",
            "chess train": "learning",
        }
        count(when.get(name, "") in phase, {"match": 1200, "chess review": 1, "chess score": 1}.get(name, 2))
        show(display, done, *lines, phase=phase)

    if name == "levels":
        monkeypatch.setattr(Tournament, "fill", lambda *arguments: count(True, 4) or fill(*arguments))
    elif name == "rate":
        monkeypatch.setattr(Tournament, "play", lambda *arguments: count(True, 2) or play(*arguments))
    else:
        monkeypatch.setattr(ProgressDisplay, "show", showing)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("name", LONG)
def test_a_stop_keeps_what_was_finished_and_says_so(command, name, number, monkeypatch):
    line, words, kept = LONG[name]
    if name in ("chess review", "chess score") and not stockfish():
        pytest.skip("Stockfish is not installed.")
    others, handler, before = set(psutil.Process().children(recursive=True)), signal.getsignal(number), everything()
    monkeypatch.setattr(audit_files, "_FILES_FOR_PROCESSES", 2)
    signal_during_the_work(monkeypatch, name, number)
    status, _, error = command(line)
    last = error.splitlines()[-1]
    assert status == 130 and last.startswith("Stopped. ") and words in last
    assert set(psutil.Process().children(recursive=True)) <= others and signal.getsignal(number) == handler
    changed = [path for path, content in everything().items() if before.get(path) != content]
    assert any(path.match(kept) for path in changed) if kept else not changed
    assert not any(path.suffix == ".partial" for path in changed)
    if name == "match":
        assert f"{sum(len(read_recording(path).games) for path in Path('new').iterdir()):,} games" in last


def test_exploit_resumes(command, monkeypatch):
    line = f"exploit '{GAME}' run {SET} --set budget.steps=4000 --json"
    with monkeypatch.context() as patch:
        signal_during_the_work(patch, "exploit", signal.SIGTERM)
        assert command(line)[0] == 130
    saved, shares = json.loads(Path("exploits/run-1/run.json").read_text())["steps"], []
    assert command(f"match '{GAME}' exploits/run-1 run --games 2")[0] == 0
    assert_refused(command, f"{line} --seed 1 --out exploits/run-1", "in use")
    monkeypatch.setattr(ProgressDisplay, "show", lambda _, done, *__: shares.append(done))
    found = json.loads(command(line)[1])
    assert found["exploiter"] == "exploits/run-1" and shares[0] > saved / 4000 > 0.2
    assert {path.name for path in Path("exploits/run-1").iterdir()} <= {"agent.json", "weights.safetensors", "wins"}


def test_a_stop_in_trains_last_steps_still_leaves_a_report(command, monkeypatch):
    monkeypatch.setattr(Tournament, "fill", lambda *_: os.kill(os.getpid(), signal.SIGTERM) or time.sleep(9))
    status, _, error = command(f"train '{GAME}' --out new {SET} --set budget.steps=2000")
    assert status == 130 and "new/report.html" in error and "Fixed opponent" in Path("new/report.html").read_text()


def test_ctrl_c_at_a_terminal_reaches_every_worker_and_loses_no_finished_game(command):
    script = (
        "from sparring.cli.main import main; from sparring.runs import match; match._SECONDS_WORTH_SHARING = 0; main()"
    )
    line = [sys.executable, "-c", script, *shlex.split(LONG["match"][0])]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        while len(list(Path("new").glob("*.sparring"))) < 3:
            assert process.poll() is None
            time.sleep(0.02)
        workers = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        said = process.stderr.read()
    assert process.returncode == 130 and "Traceback" not in said and not any(w.is_running() for w in workers)
    assert f"{sum(len(read_recording(path).games) for path in Path('new').iterdir()):,} games" in said


def test_every_command_takes_names_that_are_not_unicode_and_shares_no_folder(command, tmp_path, monkeypatch):
    home = tmp_path / os.fsdecode(b"home of Andr\xe9")
    home.mkdir()
    for name in ("replays", "games.pgn", "run", "demos"):
        Path(name).rename(home / name)
    (home / os.fsdecode(b"replays/caf\xe9.SC2Replay")).write_text("damaged")
    odd = shlex.quote(str(home))
    model = shutil.copytree(Path(api.__file__).parent / "chess/champions/human", tmp_path / os.fsdecode(b"mod\xe8le"))
    monkeypatch.chdir(home)
    for line in (
        f"audit {odd}/replays --html a.html --csv a.csv",
        f"chess score {odd}/games.pgn --per-bin 20 --model {shlex.quote(str(model))} --html b.html",
        f"chess review {odd}/games.pgn --player Ann --rating 1200 --engine none --html c.html --study c.pgn",
        f"match '{GAME}' {odd}/run {odd}/run/agents/main-000 --games 2 --record {odd}/demos",
        f"train '{GAME}' --demos {odd}/demos --out {odd}/new {SET} --set budget.steps=1000"
        f" --set measure.opponents={odd}/run",
        f"train '{GAME}' --demos {odd}/demos --out {odd}/new --json",
    ):
        assert command(line)[0] == 0, line
    players = {name for path in Path("demos").iterdir() for name in read_recording(path).games[0].players}
    assert players == {"random", "run", "run/main-000"}
    for path in (
        *Path().glob("*.html"),
        Path("c.pgn"),
        Path("new/report.html"),
        *Path("new/agents").glob("*/agent.json"),
    ):
        assert tmp_path.name not in path.read_text("utf-8") and "home of" not in path.read_text("utf-8"), path


def test_linked_folders_are_read_once(command):
    Path("all").mkdir()
    for name, target in {"replays": "../replays", "again": "../replays", "loop": ".", "chess": "../pgn"}.items():
        Path("all", name).symlink_to(target)
    Path("pgn").mkdir()
    Path("games.pgn").rename("pgn/games.pgn")
    audited = json.loads(command("audit all --json")[1])["games"]
    assert [game["copies"] for game in audited] == [[]] * 4
    assert json.loads(command("chess review all --player Ann --engine none --json")[1])["games"] == 1
