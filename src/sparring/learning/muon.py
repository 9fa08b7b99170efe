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


@torch.no_grad()
def muon_step(matrix: Tensor, momentum: Tensor, rate: float, weight_decay: float) -> None:
    """The matrix is inputs by outputs."""
    assert matrix.grad is not None
    momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
    direction = orthogonalised(matrix.grad.lerp(momentum, _MOMENTUM))
    matrix.mul_(1 - rate * weight_decay).sub_(direction, alpha=rate * max(1, matrix.shape[1] / matrix.shape[0]) ** 0.5)
