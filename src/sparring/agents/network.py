"""The trainable form of an `Agent`."""

import contextlib
from typing import Any

import torch
from torch import Tensor, nn

from sparring.agents import sparse
from sparring.agents.agent import Agent, Architecture

_ILLEGAL = -1e4  # Finite, so that 0 * log 0 stays 0; its exponential is still exactly 0.


class _SparseAffine(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor, scale: float) -> Tensor:
        out = torch.empty(len(inputs), len(bias))
        context.inputs, context.scale = inputs.numpy(), scale
        memory = sparse.working_memory(len(weight))
        sparse.affine(context.inputs, weight.detach().numpy(), bias.detach().numpy(), scale, out.numpy(), memory)
        return out

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[None, Tensor, Tensor, None]:
        gradient = sparse.aligned_zeros(context.inputs.shape[1], upstream.shape[1])
        rows = upstream.contiguous().numpy()
        sparse.weight_gradient(context.inputs, rows, context.scale, gradient, sparse.working_memory(0))
        return None, torch.from_numpy(gradient), upstream.sum(0), None


class Network(nn.Module):
    def __init__(self, architecture: Architecture, *, seed: int = 0, bfloat16: bool = False) -> None:
        super().__init__()
        self.architecture, self._half_precision = architecture, bfloat16
        generator = torch.Generator().manual_seed(seed)
        shapes = [architecture.shapes()[f"weights.{layer}"] for layer in range(len(architecture.hidden))]
        self.weights = nn.ParameterList(
            torch.randn(shape, generator=generator) * (2 / shape[0]) ** 0.5 for shape in shapes
        )
        self.biases = nn.ParameterList(torch.zeros(shape[1]) for shape in shapes)
        self.head = nn.Linear(architecture.hidden[-1], architecture.actions + 1)
        nn.init.normal_(self.head.weight, std=0.01, generator=generator)
        nn.init.zeros_(self.head.bias)

    def forward(self, observation: Tensor, mask: Tensor, style: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Log-probabilities [N, actions] and values [N]. `style` [N, hidden[0]] is added to the first layer."""
        (weight, bias), *later = zip(self.weights, self.biases, strict=True)
        scale, device = self.architecture.observation_scale, observation.device.type
        if device == "cpu":
            hidden = _SparseAffine.apply(observation.contiguous(), weight, bias, scale)
        else:
            hidden = torch.addmm(bias, observation.float(), weight, alpha=scale)
        hidden = (hidden if style is None else hidden + style).relu_()
        with torch.autocast(device, torch.bfloat16) if self._half_precision else contextlib.nullcontext():
            for weight, bias in later:
                hidden = torch.addmm(bias, hidden, weight).relu_()
        # The head stays in full precision: PPO's ratios are small differences of logits.
        logits, value = self.head(hidden.float()).split([self.architecture.actions, 1], dim=1)
        return torch.where(mask, logits, _ILLEGAL).log_softmax(1), value.squeeze(1)

    def frozen(self, style: Tensor | None = None) -> Agent:
        """A copy to play with. A style [hidden[0]] is folded into the first layer's bias."""
        weights = dict(self.state_dict())
        if style is not None:
            weights["biases.0"] = weights["biases.0"] + style.detach()
        return Agent(self.architecture, {name: tensor.cpu().numpy() for name, tensor in weights.items()})

    def become(self, agent: Agent) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in agent.weights.items()})
