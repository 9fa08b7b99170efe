"""RLlib's PPO on connect four, with one policy in both seats, and its own module for action masks.

Usage: python -m benchmarks.games.openspiel.rllib_peer SECONDS RUNNERS EPOCHS OUT.npz

Ray contacts outside addresses when it starts, so this runs only where loopback is the one interface. `run_isolated`
makes such a namespace, on Linux.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

# With the default tensor a shared policy could not see whose move it is. sparring adds a flag for that.
GAME = "connect_four(egocentric_obs_tensor=True)"
HIDDEN, BATCH, MINIBATCH = [256, 256], 4000, 1000


def run_isolated(seconds, runners, epochs, out):
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")  # Its presence skips the query for cloud metadata.
        quiet = {"HOME": home, "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        command = [
            sys.executable,
            "-m",
            "benchmarks.games.openspiel.rllib_peer",
            *map(str, (seconds, runners, epochs, out)),
        ]
        isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]
        with Path(out).with_suffix(".log").open("w") as log:
            subprocess.run(isolated, env=os.environ | quiet, check=True, stdout=log, stderr=log)


def _masked_game(_):
    import pyspiel
    from gymnasium import spaces
    from ray.rllib.env.wrappers.open_spiel import OpenSpielEnv

    class Masked(OpenSpielEnv):
        def __init__(self, game):
            super().__init__(game)
            mask = spaces.Box(0, 1, (game.num_distinct_actions(),), np.float32)
            self.observation_space = spaces.Dict(
                {seat: spaces.Dict(action_mask=mask, observations=own) for seat, own in self.observation_space.items()}
            )

        def _get_obs(self):
            return {
                seat: {"action_mask": np.float32(self.state.legal_actions_mask(seat)), "observations": own}
                for seat, own in super()._get_obs().items()
            }

    return Masked(pyspiel.load_game(GAME))


def _train(seconds, runners, epochs, out):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Ray is started only in a network namespace with nothing but loopback.")
    import ray
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec
    from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
    from ray.tune import register_env

    network = DefaultModelConfig(fcnet_hiddens=HIDDEN, fcnet_activation="relu", vf_share_layers=True)
    ray.init(address="local", _node_ip_address="127.0.0.1", include_dashboard=False, num_cpus=2, num_gpus=0)
    try:
        register_env("connect_four", _masked_game)
        algorithm = (
            PPOConfig()
            .environment("connect_four")
            .env_runners(num_env_runners=runners, num_envs_per_env_runner=16)
            .multi_agent(policies={"main"}, policy_mapping_fn=lambda *_, **__: "main")
            .training(train_batch_size_per_learner=BATCH, minibatch_size=MINIBATCH, num_epochs=epochs)
            .training(lr=1e-3, lambda_=0.9, entropy_coeff=0.01)
            .rl_module(rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule, model_config=network))
            .debugging(seed=0)
            .build_algo()
        )
        first = algorithm.train()["num_env_steps_sampled_lifetime"]  # Start-up is not counted against it.
        began = time.monotonic()
        while time.monotonic() - began < seconds:
            steps = algorithm.train()["num_env_steps_sampled_lifetime"] - first
        took = time.monotonic() - began
        module = algorithm.get_module("main")
        layers = [*module.encoder.parameters(), *module.pi.parameters()]
        np.savez(out, *(layer.detach().numpy() for layer in layers), steps=steps, seconds=took)
    finally:
        ray.shutdown()


if __name__ == "__main__":
    _train(float(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
