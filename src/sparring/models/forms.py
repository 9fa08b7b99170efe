"""Between an agent, whose weights are fixed, and the model that learns."""

import torch

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.families import family_named
from sparring.agents.storage import new_agent
from sparring.models.devices import Device
from sparring.models.protocol import Model
from sparring.models.torch_agent import DeviceAgent
from sparring.play.player import Player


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
