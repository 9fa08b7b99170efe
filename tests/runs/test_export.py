import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import sparring
from sparring.agents.architecture import EntityParts
from sparring.agents.storage import save_agent
from sparring.core.errors import SparringError
from sparring.runs.players import find_player, load_game_for
from tests.helpers import random_agent

ROOT = Path(__file__).parents[2]


def opened(folder):
    about, vectors = (json.loads((folder / name).read_text()) for name in ("export.json", "vectors.json"))
    inputs = {name: np.array(vectors[name], bool if name == "mask" else np.float32) for name in about["inputs"]}
    return onnxruntime.InferenceSession(folder / "agent.onnx"), inputs, vectors


def test_the_graph_gives_what_the_agent_plays_with_in_a_batch_of_any_size(tmp_path):
    player = "champion(temperature=0.7)"
    found = sparring.export(player, tmp_path, game="moba")
    assert list(found.inputs) == ["observation", "mask", "memory", "coach"] and found.largest_difference < 1e-4
    session, inputs, vectors = opened(tmp_path)
    for name, values in zip(found.outputs, session.run(None, inputs), strict=True):
        np.testing.assert_allclose(values, vectors[name], atol=1e-4)
    # The compiled agent shares no code with torch or ONNX Runtime.
    agent, inputs["coach"][:] = find_player(load_game_for("moba", [player], []), player).policy, 1
    for rows in (slice(5, 6), slice(0, 7)):
        some = {name: values[rows].copy() for name, values in inputs.items()}
        chances, memory = session.run(["probabilities", "next_memory"], some)
        np.testing.assert_allclose(chances, agent.chances(some["observation"], some["mask"], some["memory"]), atol=1e-4)
        np.testing.assert_allclose(memory, some["memory"], atol=1e-4)
        assert not chances[~some["mask"]].any()
    assert str(ROOT).encode() not in (tmp_path / "agent.onnx").read_bytes()


def test_attention_scatter_and_the_pointer_are_exported(game, tmp_path):
    parts = EntityParts(layout=game.spec.entities, width=4, attention=1, scatter=True, pointer=True)
    save_agent(random_agent(game.spec.observation_size, game.spec.heads, entities=parts), game, tmp_path / "agent")
    assert sparring.export(tmp_path / "agent", tmp_path / "out").largest_difference < 1e-4


def test_the_example_plays_without_torch_or_sparring(tmp_path):
    run = sparring.train(
        "openspiel:leduc_poker", tmp_path / "run", settings={"budget.steps": 200_000, "measure.share": 0}
    )
    assert sparring.export(run.run, tmp_path / "out").largest_difference < 1e-4
    script = (
        "import sys; sys.modules.update(torch=None, sparring=None)\n" + (ROOT / "examples/play_onnx.py").read_text()
    )
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path / "out"], text=True)
    assert float(re.search(r"-?\d\.\d+", said)[0]) > 0.25


@pytest.mark.parametrize(
    ("player", "game", "cause"),
    [("champion", None, "give its --game"), ("random", "moba", "trained agent"), ("champion", "chess", "sparring-uci")],
)
def test_what_cannot_be_exported_is_explained(player, game, cause, tmp_path):
    with pytest.raises(SparringError, match=cause):
        sparring.export(player, tmp_path / "out", game=game)
    assert not (tmp_path / "out").exists()
