"""Values for training only. They may see what the opponent sees, which the policy never does."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from sparring.agents.architecture import Architecture


class Critic(nn.Module):
    """It corrects the policy's own value, from the policy's features and the other side's view.

    So it knows all that the policy sees and remembers, and a new critic is as good as the agent that it starts with.
    """

    def __init__(
        self,
        architecture: Architecture,
        scaled_layer: Callable[[Tensor, Tensor, Tensor], Tensor],
        values: int,
        seed: int,
    ) -> None:
        """One value for each stream of reward. `scaled_layer` is the policy's way of reading an observation."""
        super().__init__()
        generator, width = torch.Generator().manual_seed(seed), architecture.hidden[-1]

        def drawn(inputs: int, spread: float) -> nn.Parameter:
            return nn.Parameter(torch.randn(inputs, width, generator=generator) * spread)

        self._scaled_layer = scaled_layer
        self.own, self.condition = drawn(width, width**-0.5), drawn(architecture.condition_size, 0.1)
        self.other, self.bias = (
            drawn(architecture.observation_size, architecture.observation_size**-0.5),
            nn.Parameter(torch.zeros(width)),
        )
        self.weight, self.offset = nn.Parameter(torch.zeros(width, values)), nn.Parameter(torch.zeros(values))

    def forward(self, value: Tensor, features: Tensor, other_view: Tensor, condition: Tensor) -> Tensor:
        """[N, values]. `other_view` and `condition` may have no columns. No gradient reaches the policy."""
        hidden = self._scaled_layer(other_view, self.other, self.bias) if other_view.shape[1] else self.bias
        hidden = torch.addmm(hidden, features.detach(), self.own)
        if condition.shape[1]:
            hidden = torch.addmm(hidden, condition, self.condition[: condition.shape[1]])
        own = nn.functional.pad(value.detach()[:, None], (0, len(self.offset) - 1))
        return own + torch.addmm(self.offset, hidden.relu(), self.weight)
