import pytest

import sparring
from benchmarks.games.microrts import parity
from sparring.core.errors import SparringError
from sparring.core.recording import SUFFIX, find_demos, read_recording
from sparring.games.microrts.java import runtime
from sparring.games.microrts.java.reference import ReferenceMatch
from sparring.games.microrts.maps import BUILT_IN, read_map
from sparring.games.microrts.matches import NativeMatches
from sparring.games.microrts.rules import Rules
from sparring.games.microrts.snapshot import snapshot
from sparring.games.registry import load_game


@pytest.mark.parametrize("seed", range(4 * len(parity.MAPS)))
def test_the_engines_agree_on_every_cycle(java_maps, seed):
    _, cycles = parity.compare_game(seed)
    assert cycles > 20


def test_the_comparison_notices_a_wrong_rule(java_maps, monkeypatch):
    monkeypatch.setattr(
        parity, "NativeMatches", lambda rules, *a, **k: NativeMatches(rules.model_copy(update={"table": 2}), *a, **k)
    )
    with pytest.raises(AssertionError, match="differs at cycle"):
        for seed in range(0, 20, 4):
            parity.compare_game(seed)


def test_every_reference_map_reads_as_java_reads_it(java_maps):
    table = runtime.java_class("rts.units.UnitTypeTable")()
    paths = sorted(java_maps.rglob("*.xml"))
    assert len(paths) >= 140
    for path in paths:
        try:
            theirs = runtime.java_class("rts.PhysicalGameState").load(str(path), table)
        except runtime.java_class("java.lang.NullPointerException"):
            with pytest.raises(SparringError, match="no known type"):
                read_map(path)
            continue
        if theirs.winner() != -1:
            with pytest.raises(SparringError, match="has no units"):
                read_map(path)
            continue
        ours = read_map(path)
        arena = NativeMatches(Rules(map=ours, max_cycles=1), 0).arena
        assert (
            snapshot(arena, 0)
            == ReferenceMatch(runtime.java_class("rts.GameState")(theirs, table), fog=False).snapshot()
        )
        cells = range(0, len(ours.terrain), 7)
        assert [int(ours.terrain[i]) for i in cells] == [
            theirs.getTerrain(i % ours.width, i // ours.width) for i in cells
        ]


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_built_in_maps_are_the_references(java_maps, name):
    assert BUILT_IN[name] == read_map(java_maps / name / f"basesWorkers{name}.xml")


def test_a_java_match_is_seeded_and_its_recording_replays(java_maps, tmp_path, game):
    reports = [
        sparring.match("microrts", "java:workerRushAI", "java:lightRushAI", games=6, record=tmp_path) for _ in "12"
    ]
    assert reports[0] == reports[1]
    assert (reports[0].wins, reports[0].distinct) == (6, 6)
    (recording,) = map(read_recording, find_demos(tmp_path, (SUFFIX,)))
    assert recording.games[1].players == ("java:lightRushAI", "java:workerRushAI")
    assert all(len(game.demonstrations(recording, False).examples(number).action) > 20 for number in range(6))


@pytest.mark.parametrize("bot", ["coacAI", "mayari", "droplet", "tiamat", "izanagi", "naiveMCTSAI", "mixedBot"])
def test_each_bot_gives_orders(java_maps, tmp_path, bot):
    report = sparring.match("microrts(max_cycles=60)", f"java:{bot}", "java:passiveAI", games=1, record=tmp_path)
    _, seat, _, source, kind, *_ = read_recording(find_demos(tmp_path, (SUFFIX,))[0]).moves[0].T
    assert not report.warnings
    assert ((seat == 0) & (source == 0) & (kind > 0)).any()


def test_a_scripted_player_meets_a_java_one_under_fog(java_maps):
    assert sparring.match("microrts(fog=true)", "worker_rush", "java:POLightRush", games=4).score >= 0.75


def test_a_difference_between_the_engines_stops_the_match(java_maps, monkeypatch):
    start = ReferenceMatch.start
    monkeypatch.setattr(ReferenceMatch, "start", lambda rules: start(rules.model_copy(update={"table": 2})))
    with pytest.raises(SparringError, match="left the rules"):
        sparring.match("microrts", "java:lightRushAI", "java:passiveAI", games=2)


def test_a_bot_that_throws_is_reported(java_maps, monkeypatch):
    def throw(*_):
        raise runtime.java_class("java.lang.IllegalStateException")()

    monkeypatch.setattr(ReferenceMatch, "ask", throw)
    report = sparring.match("microrts(max_cycles=30)", "java:mayari", "random", games=1)
    assert report.warnings == [
        "java:mayari threw java.lang.IllegalStateException on 10 cycles, and gave no orders on those."
    ]


def test_search_bots_play_one_game_at_a_time(game):
    assert [game.count_for(40, [name]) for name in ("java:naiveMCTSAI", "java:mayari", "worker_rush")] == [1, 32, 40]


def test_bots_that_cannot_play_under_fog_are_refused():
    with pytest.raises(SparringError, match="cannot play under fog"):
        load_game("microrts(fog=true)").has_player("java:coacAI")


@pytest.mark.parametrize("named", ["", "gym_microrts", "gym_microrts/microrts", "gym_microrts/microrts/microrts.jar"])
def test_the_variable_may_name_the_jar_or_a_folder_above_it(tmp_path, monkeypatch, named):
    jar = tmp_path / "gym_microrts/microrts/microrts.jar"
    jar.parent.mkdir(parents=True)
    monkeypatch.setenv("SPARRING_MICRORTS", str(tmp_path / named))
    with pytest.raises(SparringError, match="SPARRING_MICRORTS"):
        runtime.find_jar()
    jar.touch()
    assert runtime.find_jar() == jar
