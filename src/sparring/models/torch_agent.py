"""Agents that act in torch, and the way between an agent, whose weights are fixed, and the model that learns."""

import numpy as np
import torch

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.batch_agent import BatchAgent, Decisions, Sampled
from sparring.agents.families import family_named
from sparring.agents.storage import new_agent
from sparring.models.devices import Device, one_thread
from sparring.models.network import Network
from sparring.models.protocol import Inputs, Model
from sparring.play.player import Player


class TorchAgent(BatchAgent):
    gives_features = True

    def __init__(self, architecture: Architecture, weights: Weights, temperature: float = 1.0) -> None:
        super().__init__(architecture, weights, temperature)
        try:
            self._model: Model = Network.holding(architecture, self.weights)
        except RuntimeError as error:
            raise ValueError("the weights do not fit the architecture") from error
        self._place = torch.device("cpu")

    @torch.no_grad()
    def sample(self, decisions: Decisions, *, with_all_options: bool = False) -> Sampled:
        """Actions are drawn on the device, and come back in one transfer."""
        *inputs, noise = (torch.from_numpy(array).to(self._place) for array in decisions)
        with one_thread():
            out = self._model.sample(Inputs(*inputs), noise, self.temperature)
        win = out.value * 0 if out.win is None else out.win.sigmoid()
        nothing = out.action[:, :0]
        parts = [out.action, out.log_probability, out.value[:, None], win[:, None]]
        parts += [nothing if part is None else part for part in (out.memory, out.features)]
        ends = np.cumsum([part.shape[1] for part in parts[:-1]])
        action, log_probability, value, won, memory, features = np.hsplit(torch.cat(parts, 1).cpu().numpy(), ends)
        options = out.policies.log_probabilities.cpu().numpy() if with_all_options else None
        return Sampled(action, log_probability, value[:, 0], won[:, 0], memory, options, features)


class DeviceAgent(TorchAgent):
    """It acts wherever its model is, and keeps no other copy of the weights. It is for playing, not for storing."""

    def __init__(self, model: Model, temperature: float = 1.0) -> None:
        Agent.__init__(self, model.architecture, {}, temperature)
        self._model, self._place = model, next(model.parameters()).device


def trainable(architecture: Architecture, weights: Weights, device: Device) -> Model:
    # torch's copies start on a cache line, which NumPy's need not.
    own = {name: torch.tensor(array).numpy() for name, array in weights.items()}
    model = family_named(architecture.family).model(architecture, own, bfloat16=device.bfloat16)
    assert isinstance(model, Model)
    return model.to(device.place)


def acting(model: Model) -> Agent:
    """With the weights as they are now. From a GPU they do not leave it."""
    if next(model.parameters()).is_cpu:
        return new_agent(model.architecture, model.arrays())
    return DeviceAgent(model.frozen_copy())


def player_on(device: Device, player: Player) -> Player:
    """An agent moves to the GPU, if there is one. Any other player stays as it is."""
    agent = player.policy
    if device.place.type == "cpu" or not isinstance(agent, Agent) or not agent.can_learn:
        return player
    return player._replace(policy=DeviceAgent(trainable(agent.architecture, agent.weights, device), agent.temperature))
