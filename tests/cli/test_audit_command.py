import json
from pathlib import Path

import pytest

from tests.replays.starcraft import forge


@pytest.fixture
def replay(sparring):
    events = forge.together(forge.person(0), forge.bot(1))
    return forge.write(Path("a.SC2Replay"), events, names=("[red]Ann\x1b[2J", "Bob"))


def test_json_has_the_games_and_the_errors(sparring, replay):
    Path("b.SC2Replay").write_text("no")
    status, out, _ = sparring("audit", ".", "--json")
    found = json.loads(out)
    assert (status, found["games"][0]["file"]) == (0, "a.SC2Replay")
    assert [player["machine_like"] for player in found["games"][0]["players"]] == [False, True]
    assert found["errors"] == [{"file": "b.SC2Replay", "reason": "it is not a StarCraft II replay"}]


def test_the_table_shows_names_as_text_with_the_evidence_and_its_limits(sparring, replay):
    status, out, _ = sparring("audit", replay, "--peaks", 1)
    assert (status, "\x1b" in out) == (0, False)
    assert all(text in out for text in ["[red]Ann\\x1b[2J", "100% (400 of 400)", "95% confidence", "map hacks"])


def test_violations_have_their_own_exit_status(sparring, replay):
    Path("strict.toml").write_text("[[orders]]\nseconds = 5\nmost = 22")
    Path("loose.toml").write_text("[[orders]]\nseconds = 5\nmost = 28")
    status, out, _ = sparring("audit", replay, "--limits", "strict.toml")
    assert (status, "28 orders in 5 s; the limit is 22" in out) == (3, True)
    assert sparring("audit", replay, "--limits", "loose.toml")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing", "does not exist"),
        ("empty", "There is no *.SC2Replay"),
        ("notes.txt", "notes.txt cannot be read: it is not a StarCraft II replay."),
        (". --csv a.SC2Replay", "must end in .csv"),
        (". --window nan", "The window must be"),
        (". --quantile 95", "such as 0.95"),
        (". --limits amateur", "one of: alphastar, none, pro"),
        (". --group-by map", "Use player, league, race"),
    ],
)
def test_bad_input_gets_one_line(sparring, replay, arguments, cause):
    Path("empty").mkdir()
    Path("notes.txt").write_text("gg")
    status, out, err = sparring("audit", *arguments.split())
    assert (status, out, err.count("\n"), cause in err) == (1, "", 1, True)
