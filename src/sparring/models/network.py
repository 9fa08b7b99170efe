"""The trainable form of an `Agent`."""

import contextlib
import copy
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from sparring.agents.architecture import Architecture
from sparring.models.entity_encoder import EntityEncoder
from sparring.models.sparse_layers import chosen_outputs, sparse_affine

ILLEGAL = -1e4  # Finite, so that 0 * log 0 stays 0; its exponential is still exactly 0.
_QUIET = ("head.", "win.", "condition", "skill", "recall.", "entities.summarise", "entities.read_map", "entities.query")


class Inputs(NamedTuple):
    """N decisions. For an LSTM they are sequences laid end to end, or without `lengths` one step of N sequences."""

    observation: Tensor
    mask: Tensor
    condition: Tensor | None = None  # [N, up to condition_size].
    memory: Tensor | None = None  # [sequences, 2 * lstm]: the state before each. None is zeros.
    lengths: Tensor | None = None  # [sequences]
    options: Tensor | None = None  # [N, K]: compute only these logits. `mask` is then [N, K] too.
    bias: Tensor | None = None  # [N, hidden[0]], added to the first layer.


class Outputs(NamedTuple):
    log_probabilities: Tensor  # Shaped like the mask, and normalised within each head.
    value: Tensor
    memory: Tensor | None  # After a single step.
    win: Tensor | None  # The logit of the expected payoff.


class Network(nn.Module):
    condition: nn.Parameter
    skill: nn.Parameter
    input_mean: Tensor
    input_scale: Tensor

    def __init__(self, architecture: Architecture, *, bfloat16: bool = False) -> None:
        """The weights mean nothing until they are initialised or loaded."""
        super().__init__()
        self.architecture, self._half_precision = architecture, bfloat16
        shapes, hidden = architecture.shapes(), architecture.hidden
        self.weights = nn.ParameterList(torch.empty(shapes[f"weights.{layer}"]) for layer in range(len(hidden)))
        self.biases = nn.ParameterList(torch.empty(width) for width in hidden)
        self.head = nn.Linear(hidden[-1], architecture.actions + 1)
        for name in ("condition", "skill"):
            if name in shapes:
                self.register_parameter(name, nn.Parameter(torch.empty(shapes[name])))
        if "input_scale" in shapes:
            self.register_buffer("input_mean", torch.zeros(shapes["input_mean"]))
            self.register_buffer("input_scale", torch.ones(shapes["input_scale"]))
        if architecture.entities:
            self.entities = EntityEncoder(architecture.entities, hidden[0], hidden[-1])
        if architecture.lstm:
            self.lstm = nn.LSTM(hidden[-1], architecture.lstm, batch_first=True)
            self.recall = nn.Linear(architecture.lstm, hidden[-1], bias=False)
        if architecture.win_head:
            self.win = nn.Linear(hidden[-1], 1)

    @classmethod
    def holding(cls, architecture: Architecture, weights: dict[str, np.ndarray], *, bfloat16: bool = False) -> Self:
        """Shares the arrays. Nothing is allocated before their shapes have been checked."""
        with torch.device("meta"):
            network = cls(architecture, bfloat16=bfloat16)
        network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()}, assign=True)
        return network

    @torch.no_grad()
    def initialise(self, seed: int) -> Self:
        """Optional parts start nearly silent, so that adding one does not slow the first learning."""
        generator = torch.Generator().manual_seed(seed)
        for name, parameter in self.named_parameters():
            if parameter.dim() == 1:
                parameter.zero_()
                continue
            inputs = len(parameter) if name.startswith("weights.") else parameter[0].numel()
            gain = 2 if name.startswith(("weights.", "entities.embed", "entities.convolve")) else 1
            parameter.normal_(std=0.01 if name.startswith(_QUIET) else (gain / inputs) ** 0.5, generator=generator)
        return self

    def standardise(self, mean: np.ndarray, unit: np.ndarray) -> None:
        self.input_mean.copy_(torch.from_numpy(mean))
        self.input_scale.copy_(1 / torch.from_numpy(unit))

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def frozen_copy(self) -> Self:
        frozen = copy.deepcopy(self).requires_grad_(False)
        if self.architecture.lstm:
            frozen.lstm.flatten_parameters()  # cuDNN wants them in one block, which copying breaks up.
        return frozen

    def first_layer(self, observation: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """A layer on an observation, scaled as this network scales it."""
        scale = self.architecture.observation_scale
        if scale is None:
            # The mean goes into the bias, so that the zeros stay zeros.
            weight = weight * self.input_scale[:, None]
            return sparse_affine(observation, weight, bias - self.input_mean @ weight, 1.0)
        return sparse_affine(observation, weight, bias, scale)

    def forward(self, inputs: Inputs, temperature: float = 1.0) -> Outputs:
        architecture, observation = self.architecture, inputs.observation
        (weight, bias), *later = zip(self.weights, self.biases, strict=True)
        hidden = self.first_layer(observation, weight, bias)
        if inputs.bias is not None:
            hidden = hidden + inputs.bias
        if inputs.condition is not None and inputs.condition.shape[1]:
            hidden = torch.addmm(hidden, inputs.condition, self.condition[: inputs.condition.shape[1]])
        if architecture.entities:
            encoded = self.entities(
                observation[:, architecture.observation_size :], architecture.observation_scale or 1
            )
            hidden = hidden + encoded.summary
        hidden = hidden.relu_()
        precision = (
            torch.autocast(hidden.device.type, torch.bfloat16) if self._half_precision else contextlib.nullcontext()
        )
        with precision:
            for weight, bias in later:
                hidden = torch.addmm(bias, hidden, weight).relu_()
        # The rest stays in full precision: importance ratios are small differences of logits.
        hidden, memory = self._remember(hidden.float(), inputs) if architecture.lstm else (hidden.float(), None)
        if inputs.options is None:
            logits, value = self.head(hidden).split([architecture.actions, 1], dim=1)
        else:
            wanted = nn.functional.pad(inputs.options, (0, 1), value=architecture.actions)
            chosen = chosen_outputs(hidden, self.head.weight, self.head.bias, wanted)
            logits, value = chosen.split([inputs.options.shape[1], 1], dim=1)
        if architecture.entities and architecture.entities.pointer:
            pointed = self.entities.point(hidden, encoded, architecture.actions)
            logits = logits + (pointed if inputs.options is None else pointed.gather(1, inputs.options.clamp(min=0)))
        logits = torch.where(inputs.mask, logits if temperature == 1 else logits / temperature, ILLEGAL)
        # The estimate only reads the features, so that it cannot change how the agent plays.
        others = value.squeeze(1), memory, self.win(hidden.detach()).squeeze(1) if architecture.win_head else None
        if len(architecture.heads) == 1:
            return Outputs(logits.log_softmax(1), *others)
        heads = [part.log_softmax(1) for part in logits.split(list(architecture.heads), dim=1)]
        return Outputs(torch.cat(heads, dim=1), *others)

    def _remember(self, hidden: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor | None]:
        state = None if inputs.memory is None else tuple(part[None].contiguous() for part in inputs.memory.chunk(2, 1))
        if inputs.lengths is None:
            recalled, after = self.lstm(hidden[:, None], state)
            return hidden + self.recall(recalled[:, 0]), torch.cat(after, dim=2)[0]
        filled = torch.arange(int(inputs.lengths.max()), device=hidden.device) < inputs.lengths[:, None]
        padded = hidden.new_zeros(*filled.shape, hidden.shape[1]).index_put((filled,), hidden)
        return hidden + self.recall(self.lstm(padded, state)[0][filled]), None
