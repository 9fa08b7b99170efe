"""Play an exported OpenSpiel agent against random moves, with neither torch nor sparring.

sparring export runs/leduc --out exported
python play_onnx.py exported
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pyspiel

folder, random = Path(sys.argv[1]), np.random.default_rng(0)
about, vectors = (json.loads((folder / name).read_text()) for name in ("export.json", "vectors.json"))
session = onnxruntime.InferenceSession(folder / "agent.onnx")


def ask(**inputs):
    given = {name: np.array(inputs[name], bool if name == "mask" else np.float32) for name in about["inputs"]}
    return dict(zip(about["outputs"], session.run(list(about["outputs"]), given), strict=True))


def observe(state, seat):
    """The game's own tensor, then a flag for each seat."""
    kind = state.get_game().get_type()
    recalls = kind.information == pyspiel.GameType.Information.IMPERFECT_INFORMATION
    recalls = kind.provides_information_state_tensor and (recalls or not kind.provides_observation_tensor)
    return [*(state.information_state_tensor if recalls else state.observation_tensor)(seat), seat == 0, seat == 1]


def play(game, seat):
    state, memory = game.new_initial_state(), np.zeros((1, *about["inputs"].get("memory", [0])))
    coach = np.ones((1, *about["inputs"].get("coach", [0])))
    while not state.is_terminal():
        if state.is_chance_node():
            actions, chances = zip(*state.chance_outcomes(), strict=True)
            state.apply_action(random.choice(actions, p=chances))
        elif state.current_player() == seat:
            found = ask(
                observation=[observe(state, seat)], mask=[state.legal_actions_mask()], memory=memory, coach=coach
            )
            chances, memory = found["probabilities"][0].astype(float), found.get("next_memory", memory)
            state.apply_action(random.choice(len(chances), p=chances / chances.sum()))
        else:
            state.apply_action(random.choice(state.legal_actions()))
    return state.returns()[seat]


# Any port should begin with this check.
assert np.allclose(ask(**vectors)["probabilities"], vectors["probabilities"], atol=1e-4)
game = pyspiel.load_game(about["game"].removeprefix("openspiel:"))
print(f"Mean return against random play: {np.mean([play(game, number % 2) for number in range(2000)]):.3f}")
