"""Speed and strength on connect four, against RLlib's PPO. Needs `pip install "ray[rllib]"`, Linux and an idle machine.

Usage: python -m benchmarks.games.openspiel.connect_four [speed] [strength]
"""

import functools
import sys
import tempfile

import numpy as np
import pyspiel

import sparring
from benchmarks.common import RUNS, fill_table, machine, write_table
from benchmarks.games.openspiel import rllib_peer

GAME, FOLDER = "openspiel:connect_four", RUNS / "connect_four"
SPEED_SECONDS, MINUTES, GAMES = 15, 2, 1000
PEER_RUNNERS, PEER_EPOCHS = 2, 4  # For strength: its faster way to use two cores, and more use of each slow sample.
LIKE_THE_PEER = {
    "network.hidden": rllib_peer.HIDDEN,
    "rollout.decisions": rllib_peer.BATCH,
    "learner.batch": rllib_peer.MINIBATCH,
    "learner.epochs": 1,
}


def speed():
    """The peer is timed with and without remote runners. Ours includes saving and measuring."""
    rows = []
    for runners in (0, 2):
        rllib_peer.run_isolated(SPEED_SECONDS, runners, 1, FOLDER / "speed.npz")
        with np.load(FOLDER / "speed.npz") as peer, tempfile.TemporaryDirectory() as folder:
            run = sparring.train(GAME, folder, recipe="self-play", minutes=SPEED_SECONDS / 60, settings=LIKE_THE_PEER)
            ours, theirs = run.steps / run.seconds, float(peer["steps"] / peer["seconds"])
        rows.append(
            {"runners": runners, "rllib": round(theirs), "sparring": round(ours), "ratio": round(ours / theirs, 1)}
        )
        print(rows[-1], flush=True)
    write_table("connect_four_speed", [row | {"machine": machine()} for row in rows])


@functools.cache
def _peer():
    with np.load(FOLDER / "rllib.npz") as file:
        return pyspiel.load_game(rllib_peer.GAME), [file[name] for name in file.files if name.startswith("arr_")]


def sampled(state, mask):
    """RLlib's agent, on the view that it was trained with."""
    game, layers = _peer()
    view = game.new_initial_state()
    for action in state.history():
        view.apply_action(action)
    hidden = np.array(view.observation_tensor(), np.float32)
    for weight, bias in zip(layers[:-2:2], layers[1:-2:2], strict=True):
        hidden = np.maximum(weight @ hidden + bias, 0)
    logits = np.where(mask, layers[-2] @ hidden + layers[-1], -np.inf).astype(float)
    odds = np.exp(logits - logits.max())
    return dict(enumerate(odds / odds.sum()))


def greedy(state, mask):
    chances = sampled(state, mask)
    return max(chances, key=chances.get)


def _strength(way):
    if not (FOLDER / "rllib.npz").exists():
        rllib_peer.run_isolated(60 * MINUTES, PEER_RUNNERS, PEER_EPOCHS, FOLDER / "rllib.npz")
    run = sparring.train(GAME, FOLDER / "sparring", minutes=MINUTES, seed=11)
    peer = f"python:benchmarks.games.openspiel.connect_four:{way}"
    played = sparring.match(GAME, run.agent, peer, games=GAMES, seed=11)
    return {
        "sparring_steps": run.steps,
        "rllib_steps": int(np.load(FOLDER / "rllib.npz")["steps"]),
        **{key: getattr(played, key) for key in ("games", "distinct", "score")},
        **dict(zip(("low", "high"), played.interval, strict=True)),
        "rllib_against_random": sparring.match(GAME, peer, "random", games=GAMES, seed=11).score,
    }


def strength():
    jobs = {(way,): functools.partial(_strength, way) for way in ("sampled", "greedy")}
    fill_table("connect_four_strength", jobs, ("rllib",))


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for step in sys.argv[1:] or ("speed", "strength"):
        {"speed": speed, "strength": strength}[step]()
