"""The family of general networks. A perceptron plays without importing torch."""

from typing import TYPE_CHECKING

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.compiled_agent import CompiledAgent
from sparring.agents.families import Family

if TYPE_CHECKING:
    from sparring.models.network import Network


class NetworkFamily(Family):
    def agent(self, architecture: Architecture, weights: Weights, temperature: float) -> Agent:
        if architecture.is_perceptron:
            return CompiledAgent(architecture, weights, temperature)
        from sparring.models.torch_agent import TorchAgent

        return TorchAgent(architecture, weights, temperature)

    def model(self, architecture: Architecture, weights: Weights, *, bfloat16: bool = False) -> "Network":
        from sparring.models.network import Network

        return Network.holding(architecture, weights, bfloat16=bfloat16)

    def first_weights(self, architecture: Architecture, seed: int) -> Weights:
        import torch

        from sparring.models.network import Network

        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)  # For a user's module.
            return Network(architecture).initialise(seed).arrays()
