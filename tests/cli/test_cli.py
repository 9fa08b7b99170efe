import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.chess.helpers import styled_games
from tests.helpers import TINY

SETTINGS = [part for key, value in TINY.items() for part in ("--set", f"{key}={value}")]


def test_record_then_train_then_match(sparring):
    status, out, _ = sparring(
        "match", "microrts", "worker_rush", "light_rush", "--games", 9, "--record", "demos", "--json"
    )
    match = json.loads(out)
    assert (status, match["wins"], match["draws"], match["losses"], match["score"]) == (0, 9, 0, 0, 1.0)
    assert match["interval"][0] < match["interval"][1] == 1
    assert 10 < match["game_seconds"] < 60

    status, out, progress = sparring("train", "microrts", "--demos", "demos", "--out", "run", "--json", *SETTINGS)
    assert status == 0
    assert json.loads(out).keys() >= {"steps", "seconds", "players"}
    assert "imitation" in progress and "league" in progress and "steps/s" in progress and "left" in progress

    status, out, _ = sparring("match", "microrts", "run", "random", "--games", 4)
    assert status == 0
    assert "4 of the 4 games were distinct" in out


def test_identical_games_are_counted_once(sparring):
    _, out, _ = sparring("match", "microrts", "worker_rush", "worker_rush", "--games", 10, "--json")
    assert (json.loads(out)["distinct"], json.loads(out)["score"]) == (5, 0.5)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("match microrts rnadom random", "'rnadom'"),
        ("match microrts random java:coac", "'java:coac'"),
        ("match microrts random .", "neither"),
        ("match microrts:lost.xml random random", "lost.xml"),
        ("match microrts random random --games 0", "games"),
        ("match microrts random random --games many", "--games"),
        ("match microrts random random --seed -1", "seed"),
        ("match microrts random", "B"),
        ("train microrts --out run --set learner.clpi=1", "learner.clpi"),
        ("train microrts --out run --recipe nope", "'nope'"),
        ("train microrts --out run --demos nowhere", "nowhere"),
        ("train microrts --out run --minutes 0", "minutes"),
        ("train microrts --out run --minutes 1e13", "budget.minutes"),
        ("exploit microrts random --minutes 1e13", "budget.minutes"),
        ("train microrts --out run --set network.hidden=[" + "8192," * 16 + "]", "Lower network.hidden"),
        ("exploit microrts random --set network.hidden=[" + "8192," * 16 + "]", "Lower network.hidden"),
        ("match openspiel:connect_four(rows=0) random random", "rows=0"),
        ("check openspiel:hex(board_size=0)", "board_size=0"),
        ("train openspiel:hex(board_size=-3) --out run", "board_size=-3"),
        ("train microrts --out run --set imitation.start_from=nobody", "nobody"),
        ("train microrts:\x1b[2J\n.xml --out run", "\\x1b[2J\\n"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(sparring, tmp_path, command, cause):
    status, out, error = sparring(*command.split(" "))
    assert status != 0
    assert (out, error.count("\n")) == ("", 1)
    assert cause in error
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], "numba"), (["match", "microrts", "champion", "random", "--games=2"], "torch")],
)
def test_heavy_libraries_load_only_when_needed(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "sparring", *arguments]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in imported
    assert unwanted not in imported


def test_every_measuring_command_on_a_small_game(sparring):
    game, small = "openspiel:kuhn_poker", ["--set", "budget.steps=40000", "--set", "rollout.decisions=2048"]
    commands = {
        ("train", game, "--out", "run", *small): ({"exploitability", "report"}, "exact exploitability"),
        ("exploit", game, "run"): ({"exploitability"}, "NashConv"),
        ("exploit", game, "run", "--trained", *small): ({"exploiter_score", "verdict"}, "This is"),
        ("rate", "run", "--against", "run"): ({"ratings", "nash", "forgetting"}, "0.500"),
        ("report", "run"): ({"report"}, "report.html"),
        ("check", game): ({"kind"}, "hidden_information"),
        ("match", game, "nash:run", "run(temperature=0)"): ({"payoff", "events"}, "paid"),
    }
    for arguments, (keys, words) in commands.items():
        assert json.loads(sparring(*arguments, "--json")[1]).keys() >= keys
        assert words in sparring(*arguments)[1]
    assert len(json.loads(sparring("levels", "run", "--count", 3, "--out", "a", "--json")[1])["levels"]) == 3
    assert "level-2" in sparring("levels", "run", "--count", 2, "--out", "b")[1]


def test_what_a_game_prints_stays_out_of_the_json():
    command = [sys.executable, "-m", "sparring", "match", "pettingzoo:tests/games/pettingzoo/zoo.py:Chatty", "random"]
    for workers in (0, 1):
        options = ["random", "--games", "2", "--json", "--set", f"game.workers={workers}"]
        done = subprocess.run([*command, *options], capture_output=True, text=True, cwd=Path(__file__).parents[2])
        assert json.loads(done.stdout)["games"] == 2
        assert "paying" in done.stderr


def test_chess_commands(sparring):
    Path("games.pgn").write_text(styled_games(6) + "1. e5 *")
    small = ["--set", "network.blocks=1", "--minutes", 0.01]
    status, out, _ = sparring("chess", "train", "games.pgn", "--out", "model", *small)
    assert status == 0 and "of 5 of the 6 games" in out and "does not predict blunders" in out

    status, out, _ = sparring("chess", "score", "--model", "model", "games.pgn", "--json")
    found = json.loads(out)
    assert (found["games"], found["positions"], found["skipped"]) == (6, 20, {"an illegal move": 1})
    assert found["training_games"] == 5
    assert (
        next(iter(found["bins"].values())).keys() >= {"positions", "accuracy", "nll"}
        and found["blunder_accuracy"] is None
    )
    assert "half each" in sparring("chess", "score", "games.pgn")[1]

    fen = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
    answers = [
        json.loads(sparring("chess", "predict", "--json", *words, "--rating", 1500)[1])
        for words in ([fen, "--moves", "e2e4", "e7e5"], ["--moves", "e2e4,e7e5", *fen.split()])
    ]
    assert answers[0] == answers[1] and next(iter(answers[0]["moves"])) == "g1f3"
    for words in (["predict", "8/8", "--rating", 1500], ["predict", fen, "--rating", 9000], ["score", "missing.pgn"]):
        status, out, error = sparring("chess", *words)
        assert (status, out, error.count("\n")) == (1, "", 1)


def test_chess_predict_does_not_load_torch():
    code = "import sparring, sys; sparring.chess_predict('startpos', 1500); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
