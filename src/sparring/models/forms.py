"""Between an agent, whose weights are fixed, and the network that learns."""

import torch

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.storage import new_agent
from sparring.models.devices import Device
from sparring.models.network import Network
from sparring.models.torch_agent import DeviceAgent
from sparring.play.table import Player


def trainable(architecture: Architecture, weights: Weights, device: Device) -> Network:
    # torch's copies start on a cache line, which NumPy's need not.
    own = {name: torch.tensor(array).numpy() for name, array in weights.items()}
    if not architecture.chess:
        return Network.holding(architecture, own, bfloat16=device.bfloat16).to(device.place)
    from sparring.chess.model.trainable import ChessNetwork

    return ChessNetwork(architecture, own).to(device.place)


def acting(network: Network) -> Agent:
    """With the weights as they are now. From a GPU they do not leave it."""
    if next(network.parameters()).is_cpu:
        return new_agent(network.architecture, network.arrays())
    return DeviceAgent(network.frozen_copy())


def player_on(device: Device, player: Player) -> Player:
    """An agent moves to the GPU, if there is one. Any other player stays as it is."""
    agent = player.policy
    if device.place.type == "cpu" or not isinstance(agent, Agent):
        return player
    return player._replace(policy=DeviceAgent(trainable(agent.architecture, agent.weights, device), agent.temperature))
