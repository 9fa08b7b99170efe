"""One gradient step, shared among the workers, and the optimiser's state as plain arrays."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from sparring.core.errors import SparringError
from sparring.learning.muon import muon_step
from sparring.runtime.workers import Workers

# Takes a shard's number; returns that shard's mean loss, and figures to log.
ShardLoss = Callable[[int], tuple[Tensor, Tensor]]


class Descent:
    def __init__(
        self,
        parameters: Sequence[Tensor],
        workers: Workers,
        *,
        max_norm: float,
        weight_decay: float = 0.0,
        matrices: Sequence[Tensor] = (),
        matrix_pace: float = 1.0,
    ) -> None:
        """Adam moves the `parameters`. Muon moves the `matrices`, at `matrix_pace` times Adam's learning rate."""
        self._parameters, self._workers, self._max_norm = [*parameters, *matrices], workers, max_norm
        self._adam = torch.optim.AdamW(parameters, eps=1e-6, weight_decay=weight_decay, fused=True)
        self._momenta = {index: torch.zeros_like(matrix) for index, matrix in enumerate(matrices, len(parameters))}
        self._matrix_pace, self._weight_decay = matrix_pace, weight_decay
        self.steps = 0  # Since it was made.

    def step(self, loss_of: ShardLoss, shards: int, learning_rate: float) -> Tensor:
        """Descend the mean of the shards' losses, and return the mean of their figures."""

        def differentiate(shard: int) -> tuple[Sequence[Tensor], Tensor]:
            loss, figures = loss_of(shard)
            return torch.autograd.grad(loss / shards, self._parameters, materialize_grads=True), figures.detach()

        (gradients, figures), *others = self._workers.map(differentiate, range(shards))
        for more_gradients, more_figures in others:
            for gradient, more in zip(gradients, more_gradients, strict=True):
                gradient += more
            figures = figures + more_figures
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            parameter.grad = gradient.contiguous()
        norm = torch.nn.utils.clip_grad_norm_(self._parameters, self._max_norm, foreach=True)
        if not (norm.isfinite() and figures.isfinite().all()):
            raise SparringError("Training diverged: the loss is not finite. The run keeps its last saved state.")
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()
        self.steps += 1
        rate, decay = self._matrix_pace * learning_rate, self._weight_decay
        self._workers.map(lambda n: muon_step(self._parameters[n], self._momenta[n], rate, decay), self._momenta)
        return figures / shards

    def state(self) -> dict[str, np.ndarray]:
        """The parameters and their moments."""
        tensors = {f"{index}.value": parameter for index, parameter in enumerate(self._parameters)}
        tensors |= {f"{index}.momentum": momentum for index, momentum in self._momenta.items()}
        for index, moments in self._adam.state_dict()["state"].items():
            tensors |= {f"{index}.{key}": tensor for key, tensor in moments.items()}
        return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        moments: dict[int, dict[str, Tensor]] = {}
        for name, array in state.items():
            index, key = name.split(".")
            if key == "value":
                self._parameters[int(index)].data.copy_(torch.tensor(array))
            elif key == "momentum":
                self._momenta[int(index)].copy_(torch.tensor(array))
            else:
                moments.setdefault(int(index), {})[key] = torch.tensor(array)
        self._adam.load_state_dict({**self._adam.state_dict(), "state": moments})
