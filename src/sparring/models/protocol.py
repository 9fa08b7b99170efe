"""What learning and acting need of a model: it samples actions, and evaluates given ones."""

import abc
import copy
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from sparring.agents.architecture import Architecture

ILLEGAL = -1e4  # Finite, so that 0 * log 0 stays 0; its exponential is still exactly 0.


class Inputs(NamedTuple):
    """N decisions. For a core they are sequences laid end to end, or without `lengths` one step of N sequences."""

    observation: Tensor
    mask: Tensor
    condition: Tensor | None = None  # [N, up to condition_size].
    memory: Tensor | None = None  # [sequences, memory_size]: the state before each. None is zeros.
    lengths: Tensor | None = None  # [sequences]
    options: Tensor | None = None  # [N, K]: compute only these logits. `mask` is then [N, K] too.
    bias: Tensor | None = None  # [N, hidden[0]], added to the first layer.


class Policies(NamedTuple):
    """Each head's distribution, given the earlier heads' choices."""

    log_probabilities: Tensor  # [N, options]: the heads that have options side by side, each normalised.
    mask: Tensor  # Shaped alike.
    choices: int = 1  # How many such heads there are.
    mean: Tensor | None = None  # [N, reals]: of normal distributions, where the bounds are -1 and 1.
    log_deviation: Tensor | None = None

    def first(self, rows: int) -> "Policies":
        return Policies(*(part[:rows] if isinstance(part, Tensor) else part for part in self))  # type: ignore[arg-type]


class Outputs(NamedTuple):
    policies: Policies
    action: Tensor  # float32 [N, heads]
    log_probability: Tensor  # [N, heads]: of that action.
    value: Tensor
    memory: Tensor | None = None  # After a single step.
    win: Tensor | None = None  # The logit of the expected payoff.
    features: Tensor | None = None  # What the heads read.


class Chooser(abc.ABC):
    """Settles each part of an action as the model comes to it."""

    @abc.abstractmethod
    def option(self, head: int, log_probabilities: Tensor, options: Tensor | None = None) -> Tensor:
        """[N, 1]: a column of `log_probabilities`. `options` says what the columns are, if not all options in order."""

    @abc.abstractmethod
    def number(self, head: int, mean: Tensor, deviation: Tensor) -> Tensor:
        """[N, 1], in the game's own units."""


class _Drawn(Chooser):
    def __init__(self, noise: Tensor) -> None:
        self._noise = noise

    def option(self, head: int, log_probabilities: Tensor, options: Tensor | None = None) -> Tensor:
        odds = log_probabilities.softmax(1)
        so_far = odds.cumsum(1)
        reached = (so_far > self._noise[:, head, None] * so_far[:, -1:]) & (odds > 0)
        return reached.float().argmax(1, keepdim=True)

    def number(self, head: int, mean: Tensor, deviation: Tensor) -> Tensor:
        return mean + deviation * self._noise[:, head, None]


class _Given(Chooser):
    def __init__(self, action: Tensor) -> None:
        self._action = action

    def option(self, head: int, log_probabilities: Tensor, options: Tensor | None = None) -> Tensor:
        chosen = self._action[:, head, None]
        return chosen if options is None else (options == chosen).byte().argmax(1, keepdim=True)

    def number(self, head: int, mean: Tensor, deviation: Tensor) -> Tensor:
        return self._action[:, head, None].int().view(torch.float32)


class Model(nn.Module):
    architecture: Architecture

    def forward(self, inputs: Inputs, chooser: Chooser, temperature: float | Tensor = 1.0) -> Outputs:
        raise NotImplementedError

    def sample(self, inputs: Inputs, noise: Tensor, temperature: float | Tensor = 1.0) -> Outputs:
        """`noise` [N, heads] is uniform for a choice, and standard normal for a real number."""
        return self(inputs, _Drawn(noise), temperature)

    def evaluate(self, inputs: Inputs, action: Tensor) -> Outputs:
        """`action` is int64 [N, heads], as `ActionLayout` describes."""
        return self(inputs, _Given(action))

    def memories(self, inputs: list[Inputs], lengths: np.ndarray, start: Tensor | None) -> Tensor:
        """The core's memory before each row of whole sequences, which `inputs` hold piece by piece."""
        raise NotImplementedError

    def critic(self, values: int, seed: int) -> nn.Module | None:
        """If the model can have one: see `Critic`."""
        return None

    def trained(self) -> dict[str, Tensor]:
        return {name: weights for name, weights in self.named_parameters() if weights.requires_grad}

    def filters(self) -> list[str]:
        """The weights that Muon moves in the league. Adam moves the rest."""
        return [name for name, weights in self.trained().items() if weights.dim() == 4 and name.startswith("encoders.")]

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def frozen_copy(self) -> Self:
        frozen = copy.deepcopy(self).requires_grad_(False)
        for module in frozen.modules():
            if isinstance(module, nn.RNNBase):
                module.flatten_parameters()  # cuDNN wants them in one block, which copying breaks up.
        return frozen


def masked_log_softmax(logits: Tensor, mask: Tensor, temperature: float | Tensor) -> Tensor:
    if isinstance(temperature, int | float) and temperature == 1:
        return torch.where(mask, logits, ILLEGAL).log_softmax(1)
    # From the best legal logit, or a low temperature could take them all below the illegal ones.
    logits = torch.where(mask, logits, ILLEGAL)
    return torch.where(mask, (logits - logits.amax(1, keepdim=True)) / temperature, ILLEGAL).log_softmax(1)
