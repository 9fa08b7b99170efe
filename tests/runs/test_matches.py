from pathlib import Path

import sparring
from sparring.core.recording import SUFFIX, find_demos, read_recording
from sparring.runs import match, recordings
from sparring.runtime import placement


def test_recording_again_adds_files_and_replaces_none(tmp_path):
    for seed in (0, 1):
        sparring.match("microrts", "worker_rush", "light_rush", games=2, seed=seed, record=tmp_path)
    assert len(find_demos(tmp_path, (SUFFIX,))) == 2


def test_long_games_are_spread_over_files_that_can_be_read_back(tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "_BYTES_PER_FILE", 8000)
    report = sparring.match("microrts", "worker_rush", "light_rush", games=10, record=tmp_path)
    assert len(report.recordings) > 1
    assert sum(len(read_recording(Path(path)).games) for path in report.recordings) == 10


def test_an_agent_plays_another_map_with_a_note(caplog):
    agent = Path(sparring.__file__).parent / "games/microrts/champions/16x16"
    assert sparring.match("microrts", agent, "random", games=2).games == 2
    assert "was trained on microrts:16x16" in caplog.text


def test_a_long_match_gives_the_same_games_on_several_workers(monkeypatch, tmp_path):
    monkeypatch.setattr(match, "_GAMES_PER_FILE", 10)
    monkeypatch.setattr(placement, "usable_cores", lambda: 2)
    reports, counted = [], []
    for seconds in (1e9, 0):
        monkeypatch.setattr(match, "_SECONDS_WORTH_SHARING", seconds)
        options = {"games": 44, "record": tmp_path, "on_game": lambda: counted.append(1)}
        reports.append(sparring.match("microrts(max_cycles=300)", "champion", "worker_rush", **options))
    assert reports[0] == reports[1] and len(reports[0].recordings) == 5 and len(counted) == 88
