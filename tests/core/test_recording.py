import contextlib
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sparring.core import recording as module
from sparring.core.errors import SparringError
from sparring.core.recording import SUFFIX, GameSummary, Recording, find_demos, read_recording, write_recording


def make(tables, name="Zoë"):
    games = [GameSummary(players=(name, "b"), payoff=1, seconds=2.5, cut_off=False, moves=len(t)) for t in tables]
    return Recording("toy", {"size": 3}, ["x", "y"], games, tables)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("recordings") / "games.sparring"


@given(st.lists(arrays(np.int32, st.tuples(st.integers(0, 5), st.just(2))), min_size=1, max_size=4), st.text())
def test_what_is_written_is_read_back(path, tables, name):
    write_recording(make(tables, name), path)
    read = read_recording(path)
    assert (read.game, read.setup, read.games) == ("toy", {"size": 3}, make(tables, name).games)
    assert [table.tolist() for table in read.moves] == [table.tolist() for table in tables]


@given(st.integers(0), st.integers(1, 255), st.booleans())
def test_a_damaged_file_is_refused_or_unharmed(path, at, flip, truncate):
    table = np.arange(40, dtype=np.int32).reshape(20, 2)
    write_recording(make([table]), path)
    content = bytearray(path.read_bytes())
    at %= len(content)
    content[at] ^= flip
    path.write_bytes(content[:at] if truncate else content)
    with contextlib.suppress(SparringError):
        assert read_recording(path).moves[0].tolist() == table.tolist()


def test_a_newer_version_says_to_upgrade(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", json.dumps({"format": "sparring recording", "version": 2}))
    with pytest.raises(SparringError, match=r"version 2.*Upgrade"):
        read_recording(path)


def test_a_file_past_the_limit_is_refused(path, monkeypatch):
    write_recording(make([np.zeros((1000, 2), np.int32)]), path)
    monkeypatch.setattr(module, "MAX_UNPACKED_BYTES", 4000)
    with pytest.raises(SparringError, match="limit"):
        read_recording(path)


def test_a_folder_gives_its_recordings_and_nothing_else(tmp_path):
    with pytest.raises(SparringError, match="no recordings"):
        find_demos(tmp_path, (SUFFIX,))
    (tmp_path / "more").mkdir()
    for name in ["b.sparring", "more/a.sparring", "._b.sparring", "notes.txt", "c.sparring.partial"]:
        (tmp_path / name).touch()
    assert find_demos(tmp_path, (SUFFIX,)) == [tmp_path / "b.sparring", tmp_path / "more/a.sparring"]
