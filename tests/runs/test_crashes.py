import errno
import json
import os
import shutil
import time
from pathlib import Path

import pytest

import sparring
from sparring.core.errors import SparringError
from sparring.runs import awake, budget
from sparring.runs.run_folder import RunFolder

GAME = "openspiel:kuhn_poker"
SMALL = {"budget.steps": 6000, "rollout.decisions": 512, "rollout.matches": 32, "league.snapshots": 3}
SMALL |= {"network.hidden": [8], "measure.share": 0, "compute.threads": 1}


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    """A run that saved after every update, and was stopped just after a snapshot."""
    folder = tmp_path_factory.mktemp("stopped")

    def stop(progress):
        if RunFolder(folder).read().league and len(RunFolder(folder).read().league.frozen("main")) == 2:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(budget, "SECONDS_BETWEEN_SAVES", 0)
        sparring.train(GAME, folder, settings=SMALL, on_progress=stop)
    return folder


@pytest.fixture
def run(stopped, tmp_path):
    return Path(shutil.copytree(stopped, tmp_path / "run"))


def resumed_at(run):
    seen = []
    report = sparring.train(GAME, run, on_progress=lambda progress: seen.append(progress.steps))
    assert report.steps >= 6000 and sparring.rate(run, games=2).ratings
    return seen[0]


DAMAGE = {
    "cut": lambda content: content[: len(content) // 2],
    "empty": lambda content: b"",
    "zeroed": lambda content: content[:-64] + bytes(64),
    "gone": None,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["run.json", "learners-{}.safetensors", "agents/main-001/weights.safetensors"])
def test_a_damaged_newest_file_costs_one_save(run, name, damage, caplog):
    state = RunFolder(run).read()
    previous, file = json.loads((run / "run.previous.json").read_text()), run / name.format(state.checkpoint)
    file.write_bytes(DAMAGE[damage](file.read_bytes())) if DAMAGE[damage] else file.unlink()
    assert state.steps - 700 < resumed_at(run) == previous["steps"] < state.steps
    assert caplog.text.count("The save before it is used") == 1


def test_damage_to_any_other_file_costs_nothing(run):
    for file in [run / "run.previous.json", run / "observation.safetensors", *run.glob("tensorboard/*")]:
        file.write_bytes(b"\0" * 99)
    (run / "run.json.partial").write_text("{")
    assert RunFolder(run).read().steps == resumed_at(run)


def test_a_run_from_a_newer_release_is_not_taken_for_damage(run):
    (run / "run.json").write_text((run / "run.json").read_text().replace('"version":2', '"version":99', 1))
    with pytest.raises(SparringError, match="Upgrade sparring"):
        sparring.train(GAME, run)


@pytest.mark.parametrize("writes", range(7))
def test_a_disk_that_fills_at_any_write_stops_the_run_whole(run, writes, monkeypatch):
    before, left, fsync = RunFolder(run).read().steps, iter(range(writes)), os.fsync

    def filling(descriptor):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    with monkeypatch.context() as patch, pytest.raises(SparringError, match=r"Cannot write .*No space"):
        patch.setattr(budget, "SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(os, "fsync", filling)
        sparring.train(GAME, run)
    assert not list(run.rglob("*.partial")) and resumed_at(run) >= before
    assert len(list(run.glob("learners-*"))) == 2


def test_a_line_taken_out_of_a_recipe_is_a_change(tmp_path):
    recipe = tmp_path / "recipe.toml"
    recipe.write_text("learner.clip = 0.1\ncompute.precision = 'float32'")
    sparring.train(GAME, tmp_path / "run", recipe=recipe, settings=SMALL)
    recipe.write_text("learner.clip = 0.1")
    sparring.train(GAME, tmp_path / "run", recipe=recipe)
    assert RunFolder(tmp_path / "run").read().recipe.compute.precision == "auto"
    recipe.write_text("")
    with pytest.raises(SparringError, match=r"learner\.clip = 0\.1, not 0\.2"):
        sparring.train(GAME, tmp_path / "run", recipe=recipe)


def test_sleep_does_not_spend_the_budget(tmp_path, monkeypatch):
    slept, monotonic = [0], time.monotonic

    def sleep(progress):
        slept[0] += 3600 * (progress.phase == "league")

    clock = awake._Clock()
    monkeypatch.setattr(awake, "_clock", lambda: clock)
    monkeypatch.setattr(
        awake, "time", type("Time", (), {"monotonic": lambda: monotonic() + slept[0], "sleep": time.sleep})
    )
    assert sparring.train(GAME, tmp_path, settings=SMALL, on_progress=sleep).seconds < 600 < slept[0]


def test_a_stored_start_never_runs_code(run):
    (run / "run.json").write_text((run / "run.json").read_text().replace('"start":null', '"start":"python:os:abort"'))
    with pytest.raises(SparringError, match="would run the code"):
        sparring.train(GAME, run)
