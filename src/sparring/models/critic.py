"""A value function for training only. It may see what the opponent sees, which the policy never does."""

import itertools

import torch
from torch import Tensor, nn

from sparring.models.network import Network


class Critic(nn.Module):
    def __init__(self, policy: Network, values: int, seed: int) -> None:
        """One value for each stream of reward. Observations are scaled as `policy` scales them."""
        super().__init__()
        architecture, generator = policy.architecture, torch.Generator().manual_seed(seed)
        self._first_layer, width = policy.first_layer, architecture.hidden[0]

        def drawn(inputs: int, outputs: int, spread: float) -> nn.Parameter:
            return nn.Parameter(torch.randn(inputs, outputs, generator=generator) * spread)

        size = architecture.observation_size
        self.own, self.other = drawn(size, width, size**-0.5), drawn(size, width, size**-0.5)
        self.condition = drawn(architecture.condition_size, width, 0.1)
        later = [drawn(*shape, (2 / shape[0]) ** 0.5) for shape in itertools.pairwise(architecture.hidden)]
        self.weights = nn.ParameterList([*later, drawn(architecture.hidden[-1], values, 0.01)])
        self.biases = nn.ParameterList(torch.zeros(outputs) for outputs in (*architecture.hidden, values))

    def forward(self, observation: Tensor, other_view: Tensor, condition: Tensor) -> Tensor:
        """[N, values]. `other_view` and `condition` may have no columns."""
        first, *later = self.biases
        hidden = self._first_layer(observation, self.own, first)
        if condition.shape[1]:
            hidden = torch.addmm(hidden, condition, self.condition[: condition.shape[1]])
        if other_view.shape[1]:
            hidden = hidden + self._first_layer(other_view, self.other, torch.zeros_like(first))
        for weight, bias in zip(self.weights, later, strict=True):
            hidden = torch.addmm(bias, hidden.relu(), weight)
        return hidden
