import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sparring.core.errors import SparringError
from sparring.replays import action_log as log
from sparring.replays.starcraft import archive
from sparring.replays.starcraft.replay import read_replay
from tests.replays.starcraft import forge
from tests.replays.starcraft.forge import (
    MARINE,
    NEXUS,
    PROBE,
    ZEALOT,
    born,
    camera,
    died,
    group,
    leave,
    order,
    repeat,
    select,
)


@pytest.fixture
def read(tmp_path):
    return lambda *arguments, **options: read_replay(forge.write(tmp_path / "a.SC2Replay", *arguments, **options))


def kinds_of_orders(game):
    return [log.KINDS[kind] for kind in game.actions["kind"][game.actions["gesture"] <= log.REPEAT]]


def test_actions_weigh_what_they_do_in_the_games_apm(read):
    events = [select(1, MARINE), order(2, (5, 6)), repeat(3), order(4, (5, 6), 46), repeat(5), order(6, None, 80)]
    events += [group(7, 1, 0), group(8, 1, 2), camera(9, 20, 30), select(10, MARINE, group=1)]
    actions = read(events).actions
    assert actions["weight"].tolist() == [1, 1, 1, 2, 2, 1, 1, 1, 0, 0]
    assert actions[["x", "y"]][[1, 8]].tolist() == [(5, 6), (20, 30)]


def test_a_repeat_follows_the_new_target_which_is_no_action_itself(read):
    moved = (5, 0, "SCmdUpdateTargetPointEvent", {"m_target": {"x": 4096 * 70, "y": 2048}})
    actions = read([order(2, (5, 6)), moved, repeat(5)]).actions
    assert actions[["gesture", "x", "y"]].tolist() == [(log.ORDER, 5, 6), (log.REPEAT, 70, 0.5)]


def test_orders_are_classed_by_the_units_that_get_them(read):
    events = [select(1, MARINE), order(2, (5, 6)), select(3, PROBE), order(4, (5, 6)), order(5, (5, 6), owner=2)]
    events += [select(6, NEXUS), order(7, None, 80), order(8, (5, 6), 81, owner=0), select(9, PROBE, MARINE)]
    events += [order(10, (5, 6)), select(11, 99), order(12, (5, 6))]
    assert kinds_of_orders(read(events)) == ["army", "economy", "army", "production", "economy", "army", "other order"]


def test_a_workers_abilities_are_known_by_what_they_did(read):
    pylon = born(9 << 18, "Pylon", 1, 30, x=20, y=21, event=6)
    events = [select(1, PROBE), order(2, (20.5, 21.5), 170), order(3, (60, 60), 46), order(4, (9, 9), 46, owner=2)]
    events += [order(5, (30, 30), 45)]
    assert kinds_of_orders(read(events, tracker=[*forge.UNITS, pylon])) == ["production", "army", "army", "economy"]


@pytest.mark.parametrize(
    "remove", [{"Mask": [1, 0, 1, 1, 1, 1, 1, 1, 1, 1]}, {"OneIndices": [0, *range(2, 10)]}, {"ZeroIndices": [1]}]
)
def test_each_form_of_mask_counts_units_in_order_of_their_tags(read, remove):
    crowd = [ZEALOT + extra for extra in range(8)]
    game = read([select(1, *crowd, PROBE, MARINE), select(2, remove=remove), order(3, (5, 6))])
    assert game.actions["unit_count"].tolist() == [10, 1, 1]
    assert kinds_of_orders(game) == ["economy"]


def test_control_groups_are_followed(read):
    events = [select(1, NEXUS), group(2, 4, 0), select(3, PROBE), group(4, 5, 0), select(5, MARINE), group(6, 5, 1)]
    game = read([*events, group(7, 4, 2), order(8, None, 80), group(9, 5, 2), order(10, (5, 6))])
    assert kinds_of_orders(game) == ["production", "army"]
    assert game.actions["unit_count"][-1] == 2


def test_observers_take_user_ids_and_are_not_players(read):
    game = read([order(1, user=0), order(2, user=3), order(3, user=1), leave(4, 0)], users=(3, 1))
    assert game.actions[["tick", "player"]].tolist() == [(2, 0), (3, 1)]
    assert [(player.mmr, player.last_tick) for player in game.players] == [(4003, 1600), (4001, 1600)]


def test_a_game_of_two_ends_when_one_leaves_and_a_team_game_goes_on(read):
    events = [order(1), leave(500, 1), order(500), order(700), leave(900, 0)]
    assert [player.last_tick for player in read(events).players] == [500, 500]
    assert read(events).actions["tick"].tolist() == [1]
    team_game = read(events, names="ABC", teams=(0, 0, 1))
    assert [player.last_tick for player in team_game.players] == [900, 500, 1600]


def test_players_particulars(read):
    game = read([], names=("&lt;Clan&gt;<sp/>김", ""), users=(0, None), speed=2)
    first, second = game.players
    assert (first.name, first.account, first.race, first.result) == ("김", "2-S2-1-100", "Protoss", "win")
    assert (first.league, first.is_computer) == ("diamond", False)
    assert (second.name, second.account, second.mmr, second.is_computer) == (None, None, None, True)
    assert (game.date, game.map, game.clock.ticks_per_second) == ("2020-01-01T00:00:00+00:00", "Plain", 16)


def test_only_real_units_killed_by_an_opponent_are_deaths(read):
    units = [*forge.UNITS, born(7 << 18, "Larva", 2), born(8 << 18, "Rock", 0)]
    deaths = [died(MARINE, 5, 2, x=3, y=4), died(PROBE, 6, None), died(NEXUS, 7, 1), died(7 << 18, 8, 1)]
    assert read([], tracker=[*units, *deaths, died(8 << 18, 9, 1)]).deaths.tolist() == [(5, 3, 4, 0, 1)]
    assert read([], tracker=None).deaths is None


@pytest.mark.parametrize(("build", "written_as"), [(120_000, 98310), (80188, 78285), (80188, 80669)])
def test_an_unknown_build_takes_a_table_that_decodes_it(tmp_path, build, written_as):
    path = tmp_path / "a.SC2Replay"
    path.write_bytes(forge.archive(forge.header(build=build), forge.parts(list(forge.person()), build=written_as)))
    game = read_replay(path)
    assert (len(game.actions), game.players[1].mmr) == (600, 4001)


def test_players_are_found_without_a_lobby_that_can_be_read(tmp_path):
    setups = [(0, 9, {0: player, 1: 1, 2: user, 3: player - 1}) for player, user in ((1, 2), (2, 0))]
    parts = forge.parts([order(1, user=2), order(2, user=1)], tracker=setups) | {"replay.initData": b"\xff" * 9}
    (path := tmp_path / "a.SC2Replay").write_bytes(forge.archive(forge.header(), parts))
    assert read_replay(path).actions[["tick", "player"]].tolist() == [(1, 0)]


@pytest.mark.parametrize("size", [1024, 1500])
def test_parts_stored_in_sectors(tmp_path, size):
    content = bytes(512) + np.random.default_rng(0).bytes(size - 512)
    (path := tmp_path / "a").write_bytes(forge.archive(forge.header(), {"part": content}, sectors=True))
    assert archive.Archive(path).part("part") == content


@pytest.mark.parametrize(("size", "reason"), [(archive.MOST_BYTES + 1, "limit of 512 MiB"), (5000, "is damaged")])
def test_a_part_is_never_unpacked_past_its_limit_or_its_stated_size(tmp_path, size, reason):
    content = forge.archive(forge.header(), forge.parts(bytes(10**7)), sizes={"replay.game.events": size})
    (path := tmp_path / "a").write_bytes(content)
    with pytest.raises(SparringError, match=reason):
        read_replay(path)


def test_too_many_actions_are_refused(read, monkeypatch):
    monkeypatch.setattr(log, "MOST_ACTIONS", 100)
    assert len(read([repeat(1)] * 100).actions) == 100
    with pytest.raises(SparringError, match="limit of 100 actions"):
        read([repeat(1)] * 101)


def test_damage_to_any_part_gives_an_audit_or_a_reason():
    """In a process of its own, where Numba checks every index."""
    cache = Path(__file__).with_name("__pycache__") / "checked"
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-m", "tests.replays.starcraft.fuzz", "1500"]
    done = subprocess.run(command, env=checked, capture_output=True, text=True, cwd=Path(__file__).parents[3])
    assert done.returncode == 0, done.stderr
    read, refused = map(int, done.stdout.split())
    assert min(read, refused) > 200
