import os
import signal
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.core import files, stopping
from sparring.core.errors import SparringError
from sparring.core.outputs import filling
from sparring.core.privacy import public_name


@pytest.mark.parametrize(("refusals", "is_written"), [(5, True), (99, False)])
def test_a_rename_that_is_refused_is_tried_again(tmp_path, monkeypatch, refusals, is_written):
    path, left, replace = tmp_path / "run.json", iter(range(refusals)), Path.replace

    def held(source, target):
        if next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    path.write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    if is_written:
        files.write_whole(path, b"new")
    else:
        with pytest.raises(SparringError, match="Access is denied"):
            files.write_whole(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"new" if is_written else b"old"]


def test_a_folder_is_filled_wholly_or_not_at_all(tmp_path):
    with pytest.raises(KeyboardInterrupt), filling(tmp_path / "new"):
        (tmp_path / "new/half").write_text("")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("/home/ann/runs/first", "first"),
        ("/home/ann/runs/first/", "first/"),
        ("/home/Ann Lee (work)/a,b/first(temperature=2)", "first(temperature=2)"),
        ("~/runs/first/agents/main-003", "first/main-003"),
        ("nash:../../ann/first", "nash:first"),
        (r"C:\Users\Ann\runs\first", "first"),
        (r"\\server\ann\first", "first"),
        ("microrts:8x8+/home/ann/a.xml+/home/ann/b.xml(fog=true)", "microrts:8x8+a.xml+b.xml(fog=true)"),
        ("pettingzoo:mine(a='/home/ann/a.txt',b=/home/ann/b.txt)", "pettingzoo:mine(a='a.txt',b=b.txt)"),
        ("uci:/home/ann/lc0 --weights=/home/ann/net.gz", "uci:lc0 --weights=net.gz"),
        *((name, name) for name in ("runs/first/agents/main-003", "java:coacAI", "python:games/mine.py:bot", "AC/DC")),
    ],
)
def test_a_shared_name_has_no_folders(name, public):
    assert public_name(name) == public == public_name(public)


@given(st.lists(st.text("abc (),.-_é", min_size=1).filter(lambda part: part[-1] not in " ,"), max_size=4))
def test_no_folder_of_a_path_is_shared(folders):
    assert public_name("/".join(["microrts:", "home", *folders, "a.xml"])) == "microrts:a.xml"


@pytest.mark.skipif(os.name == "nt", reason="A process cannot signal itself this way.")
def test_a_stop_waits_for_a_deferred_block_and_survives_a_destructor():
    done = []
    with pytest.raises(KeyboardInterrupt), stopping.deferred():
        os.kill(os.getpid(), signal.SIGTERM)
        os.kill(os.getpid(), signal.SIGINT)
        done.append(stopping.is_requested())
    assert done == [True] and not stopping.is_requested()

    class Swallows:
        def __del__(self):
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(1)

    with pytest.raises(stopping.Stopped, match="Kept"), stopping.on_stop(lambda: stopping.Stopped("Kept")):
        Swallows()
        for _ in range(500):
            time.sleep(0.01)
