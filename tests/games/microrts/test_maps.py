import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.core.errors import SparringError
from sparring.core.protocol import Options
from sparring.games.microrts.maps import Map, read_map
from sparring.games.registry import load_game

XML = """<rts.PhysicalGameState width="3" height="2">
  <terrain>001000</terrain>
  <players><rts.Player ID="0" resources="5"/><rts.Player ID="1" resources="7"/></players>
  <units>
    <rts.units.Unit type="Resource" ID="1" player="-1" x="0" y="0" resources="20" hitpoints="1"/>
    <rts.units.Unit type="Worker" ID="2" player="0" x="1" y="0" resources="0" hitpoints="1"/>
    <rts.units.Unit type="Base" ID="3" player="1" x="2" y="1" resources="0" hitpoints="9"/>
  </units>
</rts.PhysicalGameState>
"""
UNITS = [("Resource", -1, 0, 0, 20, 1), ("Worker", 0, 1, 0, 0, 1), ("Base", 1, 2, 1, 0, 9)]
EXPECTED = Map(width=3, height=2, terrain="001000", stock=(5, 7), units=UNITS)


@pytest.mark.parametrize(
    "content",
    [
        XML.encode(),
        XML.encode("utf-8-sig"),
        XML.encode("utf-16"),
        XML.replace("\n", "\r\n").encode(),
        f'\n<?xml version="1.0" encoding="ISO-8859-1"?>\n<!-- carré -->{XML}'.encode("latin-1"),
        XML.replace("001000", "\n    001\n    000\n  ").encode(),
        XML.replace("001000", "A2BA3").encode(),
        XML.replace('"', "'").replace("'5'", "' 5 '").encode(),
    ],
)
def test_a_map_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "map.xml").write_bytes(content)
    assert read_map(tmp_path / "map.xml") == EXPECTED


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("001000", "00100", "5 cells, not 3 x 2"),
        ("001000", "002000", "'2'"),
        ("001000", "011000", "inside a wall"),
        ("001000", "A99999999999", "limit"),
        ('x="2"', 'x="3"', "off the map"),
        ('x="1"', 'x="0"', "shares its cell"),
        ('x="1"', 'x="1.5"', "whole number"),
        (' x="1"', "", "has no x"),
        ("Worker", "Tank", "Tank"),
        ('player="1"', 'player="0"', "player 1 has no units"),
        ('player="1"', 'player="2"', "player 2"),
        ('hitpoints="9"', 'hitpoints="0"', "hit points"),
        ('width="3"', 'width="30000"', "width"),
        ('Player ID="1"', 'Player ID="0"', "players"),
        ("</units>", "", "line 9"),
        ("rts.PhysicalGameState", "html", "<html>"),
    ],
)
def test_a_broken_map_is_named_with_its_fault(tmp_path, old, new, cause):
    (tmp_path / "broken.xml").write_text(XML.replace(old, new))
    with pytest.raises(SparringError, match=r"broken\.xml") as caught:
        read_map(tmp_path / "broken.xml")
    assert cause in str(caught.value)
    assert "\n" not in str(caught.value)


@given(st.integers(0, len(XML)), st.integers(0, 6), st.text('-0129AB"<>/= x', max_size=12))
def test_any_edit_gives_a_playable_map_or_one_line(tmp_path_factory, at, removed, inserted):
    path = tmp_path_factory.getbasetemp() / "edited.xml"
    path.write_text(XML[:at] + inserted + XML[at + removed :])
    with contextlib.suppress(SparringError):
        matches = load_game(f"microrts:{path}(max_cycles=50)").matches(1, Options())
        matches.start(0, 0, ["worker_rush", "light_rush"])
        assert matches.step([]).ended.tolist() == [0]


def test_a_file_name_may_have_brackets_and_be_followed_by_parameters(tmp_path):
    path = tmp_path / "(2)Duel, small.xml"
    path.write_text(XML)
    game = load_game(f"microrts:{path}( fog = True , table=2 )")
    assert (game.rules.map, game.rules.fog, game.rules.table) == (EXPECTED, True, 2)
    assert load_game(game.spec.name).spec == game.spec


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("macrorts", "macrorts"),
        ("microrts:9x9", "9x9"),
        ("microrts:nowhere.xml", "nowhere.xml"),
        ("microrts(fgo=true)", "fgo"),
        ("microrts(fog)", "key=value"),
        ("microrts(fog=maybe)", "fog"),
        ("microrts(table=3)", "table"),
        ("microrts(max_cycles=0)", "max_cycles"),
    ],
)
def test_a_wrong_game_name_is_explained(name, cause):
    with pytest.raises(SparringError, match=cause):
        load_game(name)
