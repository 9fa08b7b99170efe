"""OpenSpiel's PyTorch NFSP, with the settings of its own poker examples, trained for a given time."""

import time

import numpy as np
import pyspiel
import torch
from open_spiel.python import policy, rl_environment
from open_spiel.python.algorithms import exploitability
from open_spiel.python.pytorch import nfsp

_SETTINGS = {
    "kuhn_poker": {"epsilon_decay_duration": 3_000_000},
    "leduc_poker": {"epsilon_decay_duration": 20_000_000, "update_target_network_every": 19200},
}


def train(name, seconds, seed):
    """The exploitability of the average policy, and the decisions that were played."""
    torch.set_num_threads(1)  # Its batches are too small for a second thread to help.
    np.random.seed(seed)
    env = rl_environment.Environment(name)
    env.seed(seed)
    shape = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    common = {"replay_buffer_capacity": 200_000, "epsilon_start": 0.06, "epsilon_end": 0.001, **_SETTINGS[name]}
    agents = [nfsp.NFSP(seat, *shape, [128], 2_000_000, 0.1, seed=10 * seed + seat, **common) for seat in (0, 1)]
    decisions, stop = 0, time.monotonic() + seconds
    while time.monotonic() < stop:
        moment = env.reset()
        while not moment.last():
            moment = env.step([agents[moment.current_player()].step(moment).action])
            decisions += 1
        for agent in agents:
            agent.step(moment)
    return exploitability.exploitability(env.game, _average_policy(name, agents)), decisions


def _average_policy(name, agents):
    table = policy.TabularPolicy(pyspiel.load_game(name))
    for state, row in zip(table.states, table.action_probability_array, strict=True):
        seat = state.current_player()
        seen = {"info_state": [state.information_state_tensor()] * 2, "legal_actions": [state.legal_actions()] * 2}
        moment = rl_environment.TimeStep(seen | {"current_player": seat}, None, None, None)
        with agents[seat].temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
            row[:] = agents[seat].step(moment, is_evaluation=True).probs
    return table
