"""Muon (Jordan and others, 2024): momentum whose singular values are all made about 1.

torch's own works in bfloat16, which most laptops emulate slowly.
"""

import torch
from torch import Tensor

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


def follow(momentum: Tensor, gradient: Tensor) -> None:
    momentum.lerp_(gradient, 1 - _MOMENTUM)


def direction(momentum: Tensor, gradient: Tensor) -> Tensor:
    """For a matrix of inputs by outputs, or for a convolution's filters."""
    update = gradient.lerp(momentum, _MOMENTUM)
    if update.dim() > 2:
        return orthogonalised(update.flatten(1)).view_as(update)
    return orthogonalised(update) * max(1, gradient.shape[1] / gradient.shape[0]) ** 0.5
