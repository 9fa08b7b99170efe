import csv
import dataclasses

import pytest

import sparring
from sparring.core.errors import SparringError
from sparring.core.limits import read_limits
from sparring.core.recording import read_recording, write_recording
from sparring.replays import files as audit_files
from sparring.replays.page import render_games
from sparring.replays.rows import PackedRows, pack
from tests.replays.starcraft import forge

EVENTS = forge.together(forge.person(0), forge.bot(1, flags=1 << 25))
HOSTILE = ("<script>alert(1)</script>", "=1+1;@x\x1b[2J\n$\\frac$")


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    forge.write(tmp_path / "in/a.SC2Replay", EVENTS)
    forge.write(tmp_path / "in/deep/b.sc2replay", EVENTS, seed=2, names=HOSTILE)
    return tmp_path / "in"


def test_a_person_and_a_bot(folder):
    person, bot = sparring.audit(folder / "a.SC2Replay").games[0]["players"]
    # 360 and 800 actions in 100 game seconds. The file says 999.
    assert (person["apm"], bot["apm"]) == (302, 671)
    assert [(player["machine_like"], player["used_api"]) for player in (person, bot)] == [(False, False), (True, True)]
    assert bot["tells"]["instant_orders"] == {"found": 400, "out_of": 400, "value": 1, "seen": True}


def test_a_bad_file_costs_nothing_else(folder):
    whole = (folder / "a.SC2Replay").read_bytes()
    bad = {"cut.SC2Replay": whole[:-40], "empty.SC2Replay": b"", "foreign.SC2Replay": b"\x89PNG", "x.sparring": b"PK"}
    for name, content in (bad | {"._a.SC2Replay": b"\0\5\x16\7", "notes.txt": b"gg"}).items():
        (folder / name).write_bytes(content)
    found = sparring.audit(folder)
    assert len(found.games) == 2
    assert [error["file"] for error in found.errors] == [str(folder / name) for name in bad]


def test_processes_give_what_threads_give(folder, monkeypatch):
    threaded = list(sparring.audit(folder, cores=2).games)
    monkeypatch.setattr(audit_files, "_FILES_FOR_PROCESSES", 1)
    assert list(sparring.audit(folder, cores=2).games) == threaded


def test_copies_of_a_match_count_once_and_the_longest_is_kept(tmp_path):
    forge.write(tmp_path / "early.SC2Replay", [event for event in EVENTS if event[0] < 900], loops=900)
    forge.write(tmp_path / "whole.SC2Replay", EVENTS)
    forge.write(tmp_path / "same-seed.SC2Replay", forge.together(forge.bot(0), forge.bot(1)))
    found = sparring.audit(tmp_path, group_by="player")
    assert [game["copies"] for game in found.games] == [[], [str(tmp_path / "early.SC2Replay")]]
    assert [(group["group"], group["games"]) for group in found.groups] == [("Ann", 2), ("Bob", 2)]


@pytest.mark.parametrize(("path", "group_by"), [("deep", None), (".", None), (".", "player")])
def test_names_stay_text(folder, tmp_path, path, group_by):
    (folder / "a.SC2Replay").rename(folder / "<script>.SC2Replay")
    page, table = tmp_path / "new/a.html", tmp_path / "a.csv"
    sparring.audit(folder / path, html=page, csv=table, group_by=group_by, limits="pro")
    assert "<script" not in page.read_text("utf-8")
    assert "&lt;script&gt;" in page.read_text("utf-8")
    assert "'=1+1;'@x [2J $\\frac$" in [row.get("name", row.get("group")) for row in rows_of(table)]


def test_a_game_without_actions_has_a_report(tmp_path):
    forge.write(tmp_path / "a.SC2Replay", [], loops=3)
    assert sparring.audit(tmp_path, html=tmp_path / "one.html").games[0]["players"][0]["apm"] is None
    forge.write(tmp_path / "b.SC2Replay", [], loops=3, seed=2)
    sparring.audit(tmp_path, html=tmp_path / "many.html", group_by="league")
    assert "Audit of 2 games" in (tmp_path / "many.html").read_text("utf-8")


def test_the_log_and_the_peaks_list_the_actions(folder, tmp_path):
    found = sparring.audit(folder / "a.SC2Replay", log=tmp_path / "log.csv", peaks=2)
    rows = rows_of(tmp_path / "log.csv")
    assert len(rows) == len(EVENTS)
    assert [rows[3][key] for key in ("name", "seconds", "kind", "x")] == ["Ann", "0.4", "army", "45.0"]
    for player in found.games[0]["players"]:
        assert 12 * sum(action["weight"] for action in player["peaks"][0]["actions"]) == player["peak_apm"]


def test_limits_fitted_to_people_pass_them_and_catch_the_bot(folder, tmp_path):
    sparring.audit(folder, fit_limits=tmp_path / "ours.toml", quantile=1)
    # The person orders every 13 loops: 2 in 22 loops, 9 in 112 and 52 in 672.
    assert [cap.most for cap in read_limits(tmp_path / "ours.toml").orders] == [2, 9, 52]
    person, bot = sparring.audit(folder, limits=tmp_path / "ours.toml").games[0]["players"]
    assert person["violations"] == []
    assert {violation["limit"] for violation in bot["violations"]} == {"orders", "camera"}


def test_limits_are_not_fitted_to_machines(tmp_path):
    forge.write(tmp_path / "a.SC2Replay", forge.together(forge.bot(0), forge.bot(1)))
    with pytest.raises(SparringError, match="no person"):
        sparring.audit(tmp_path, fit_limits=tmp_path / "a.toml")


def test_the_page_for_20000_games_is_under_10_mb(folder):
    found = sparring.audit(folder, limits="pro")
    game = found.games[1] | {"file": "語" * 200}
    page = render_games(vars(found) | {"games": PackedRows([pack(game)] * 20_000)}, None)
    assert 5e6 < len(page.encode()) < 10e6


def test_a_recordings_orders_are_those_that_the_game_counted(tmp_path, game):
    sparring.match("microrts", "worker_rush", "light_rush", games=4, record=tmp_path)
    (path,) = tmp_path.glob("*.sparring")
    recording, found = read_recording(path), sparring.audit(tmp_path, html=tmp_path / "a.html")
    for summary, moves, audited in zip(recording.games, recording.moves, found.games, strict=True):
        for seat, player in enumerate(audited["players"]):
            orders = ((moves[:, 1] == seat) & (moves[:, 3] == 0) & (moves[:, 4] != 0)).sum()
            assert player["name"] == summary.players[seat]
            assert player["apm"] == pytest.approx(60 * orders / int(summary.seconds), abs=0.51)
            assert player["machine_like"] is player["screens_per_minute"] is None
    assert any(player["fights"] for audited in found.games for player in audited["players"])

    moves = [recording.moves[0], recording.moves[1] + [0, 0, 999, 0, 0, 0, 0], *recording.moves[2:]]
    write_recording(dataclasses.replace(recording, moves=moves), path)
    damaged = sparring.audit(path)
    assert (len(damaged.games), damaged.errors[0]["reason"]) == (3, "game 2 does not replay to its recorded result")
