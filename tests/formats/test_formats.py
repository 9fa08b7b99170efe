"""What each release stored must open in every later one. Never remake these samples; add a folder."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import sparring
from sparring.agents.storage import load_agent
from sparring.core.errors import SparringError
from sparring.core.limits import read_limits
from sparring.core.recording import read_recording
from sparring.core.seeded_records import open_recording
from sparring.games.registry import load_game

KUHN = "openspiel:kuhn_poker"


@pytest.fixture
def samples(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("version1"), tmp_path / "samples"))


def test_a_run_resumes_with_its_league_and_its_agent_plays_as_it_did(samples, caplog):
    stored = json.loads((samples / "run/run.json").read_text())
    assert sparring.exploit(KUHN, samples / "run").exploitability == pytest.approx(
        stored["final"]["exploitability"], abs=1e-5
    )
    report = sparring.train(KUHN, samples / "run", settings={"budget.steps": stored["steps"] + 600})
    assert report.players > len(stored["league"]["members"]) and "damaged" not in caplog.text


def test_an_agent_with_memory_and_a_coach_plays_as_it_did(samples):
    assert sparring.exploit(KUHN, samples / "agent").exploitability == pytest.approx(0.323163, abs=1e-5)
    assert sparring.match(KUHN, samples / "agent", "random", games=2, coach="reward=2").games == 2


@pytest.mark.parametrize(("name", "decisions"), [("microrts", 56), ("moba", 670), ("kuhn", 2)])
def test_recordings_replay(samples, name, decisions):
    recording = read_recording(samples / f"{name}.sparring")
    assert len(open_recording(load_game(recording.game), recording, False).examples(0).seat) == decisions


def test_limits_read(samples):
    limits = read_limits(samples / "limits.toml")
    assert (limits.reaction_seconds, limits.orders[0].most, limits.camera.width) == (0.3, 22, 8)


@pytest.mark.parametrize("name", ["run/run.json", "agent/agent.json", "limits.toml", "moba.sparring"])
def test_a_newer_version_says_to_upgrade(samples, name):
    def newer(content):
        return re.sub(rb'(version"?\s*[:=]\s*)1', rb"\g<1>9", content, count=1)

    path = samples / name
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            header, moves = map(archive.read, ("header.json", "moves.bin"))
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("header.json", newer(header))
            archive.writestr("moves.bin", moves)
    else:
        path.write_bytes(newer(path.read_bytes()))
    opener = {".toml": read_limits, ".sparring": read_recording, ".json": lambda _: sparring.exploit(KUHN, path.parent)}
    with pytest.raises(SparringError, match=r"version 9.*Upgrade sparring"):
        opener[path.suffix](path)


def test_an_agent_with_entities_acts_as_it_did(samples, game):
    """`decisions.npz` has some of a game's, in order, with the chances that 0.1.0 gave their options."""
    agent, stored = load_agent(samples / "entities", game.spec), np.load(samples / "entities/decisions.npz")
    memory = np.zeros((1, agent.memory_size), np.float32)
    found = [
        agent.chances(seen[None], mask[None], memory)[0]
        for seen, mask in zip(stored["seen"], stored["mask"], strict=True)
    ]
    np.testing.assert_allclose(found, stored["chances"], atol=1e-5)
