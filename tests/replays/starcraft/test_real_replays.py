import csv
from pathlib import Path

import pytest

import sparring
from benchmarks.replays import oracle


@pytest.fixture(scope="module")
def audited(replay_data):
    return sparring.audit(replay_data / "replays")


@pytest.fixture(scope="module")
def pairs(replay_data, audited):
    """Each player's published particulars, the audit's row for them, and their game's."""
    games = {Path(game["file"]).name: game for game in audited.games}
    known = csv.DictReader((replay_data / "reference.tsv").read_text("utf-8").splitlines(), delimiter="\t")
    found = ((row, games.get(Path(row["file"]).name)) for row in known)
    return [(row, game["players"][int(row["slot"]) - 1], game) for row, game in found if game]


def test_all_but_two_builds_without_a_table_are_read(audited):
    assert len(audited.games) == 411
    assert [error["reason"][-5:] for error in audited.errors] == ["15405", "23925"]


def test_events_equal_s2protocols(replay_data):
    names = ["v2.0.8-24944", "v2.1.3-28667", "v3.19.1-58400", "v3.17.1-56787-coop", "v4.5.0-67188-2v2", "v5.0.0-80949"]
    files = [replay_data / f"replays/versions/{name}.SC2Replay" for name in names]
    assert [oracle.agrees(path) for path in files] == [True] * len(files)


def test_apm_is_the_stored_figure(pairs):
    stored = [(k, p) for k, p, game in pairs if k["stored_apm"] and len(game["players"]) == 2 and not p["computer"]]
    assert sum(player["apm"] == float(known["stored_apm"]) for known, player in stored) >= 700


def test_particulars_are_the_published_ones(pairs):
    for known, player, _ in pairs:
        assert (player["race"], player["result"] or "") == (known["race"], known["result"])
        assert player["computer"] == (known["who"] == "computer")
        assert known["league"] in ("", player["league"])
        assert player["combat_peak_apm"] is None or known["tracker"] == "yes"


def test_no_person_is_called_a_machine_and_machines_are(pairs):
    people = [player for known, player, _ in pairs if known["who"] in ("pro", "ladder", "human")]
    machines = [player["machine_like"] for known, player, _ in pairs if known["who"] in ("alphastar", "bot")]
    assert len(people) > 600
    assert not any(player["machine_like"] or player["used_api"] for player in people)
    assert machines.count(True) >= 0.97 * len(machines)
    assert False not in machines


def test_mana_game_2_under_both_rules(replay_data):
    def figures(rule):
        (game,) = sparring.audit(replay_data / "replays/alphastar/AlphaStar_MaNa_Game_2.SC2Replay", rule=rule).games
        return [(player["apm"], player["peak_apm"]) for player in game["players"]]

    assert figures("scelight") == [(270, 615), (180, 498)]
    assert figures("game") == [(372, 696), (257, 828)]
