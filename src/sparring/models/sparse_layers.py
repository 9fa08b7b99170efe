"""The sparse products as torch functions. On a GPU the dense ones are faster, and are used instead."""

from typing import Any

import torch
from torch import Tensor

from sparring.agents import sparse


def sparse_affine(inputs: Tensor, weight: Tensor, bias: Tensor, scale: float) -> Tensor:
    """scale * inputs @ weight + bias. Columns of `inputs` beyond the weight's rows are left out."""
    if inputs.device.type != "cpu" or torch.compiler.is_compiling() or sparse.is_dense(inputs.numpy()):
        return torch.addmm(bias, inputs[:, : len(weight)].float(), weight, alpha=scale)
    return _SparseAffine.apply(inputs[:, : len(weight)].contiguous(), weight, bias, scale)


def chosen_outputs(features: Tensor, weight: Tensor, bias: Tensor, options: Tensor) -> Tensor:
    """The columns `options` [N, K] of features @ weight.T + bias. Where an option is negative, the result is unused."""
    if features.device.type != "cpu":
        return torch.addmm(bias, features, weight.T).gather(1, options.clamp(min=0))
    return _ChosenOutputs.apply(features.contiguous(), weight, bias, options.contiguous())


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
        gradient = sparse.weight_gradient(context.inputs, upstream.contiguous().numpy(), context.scale)
        return None, torch.from_numpy(gradient), upstream.sum(0), None


class _ChosenOutputs(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, weight: Tensor, bias: Tensor, options: Tensor) -> Tensor:
        out = torch.zeros(options.shape)
        context.arrays = [tensor.detach().numpy() for tensor in (features, weight, bias, options, out)]
        sparse.chosen_outputs(*context.arrays)
        return out

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        features, weight, bias, options, _ = context.arrays
        gradients = torch.zeros(features.shape), torch.zeros(weight.shape), torch.zeros(bias.shape)
        sparse.chosen_gradients(
            features, weight, options, upstream.contiguous().numpy(), *(g.numpy() for g in gradients)
        )
        return *gradients, None
