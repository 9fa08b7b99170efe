"""One gradient step, which every worker takes alike, and the optimiser's state as plain arrays."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.optim.adamw import adamw  # The class would import torch's compiler, which takes seconds.

from sparring.core.errors import SparringError
from sparring.core.peers import Peers
from sparring.learning import muon

_BETAS, _EPSILON = (0.9, 0.999), 1e-6


class Optimiser:
    def __init__(
        self,
        parameters: Mapping[str, Tensor],
        peers: Peers,
        *,
        max_norm: float,
        weight_decay: float = 0.0,
        matrices: Sequence[str] = (),
        matrix_pace: float = 1.0,
        apart: Mapping[str, Tensor] = {},
    ) -> None:
        """Muon moves the parameters named in `matrices`, at `matrix_pace` times the rate. Adam moves the rest.

        `apart` has another network's parameters, whose gradient is clipped by itself.
        """
        self._parameters, self._own = {**parameters, **apart}, list(parameters)
        self._peers, self._max_norm = peers, max_norm
        self._weight_decay, self._matrix_pace = weight_decay, matrix_pace
        self._flat, self._gradients = _side_by_side(self._parameters)
        self._clipped = self._flat.tensor_split([sum(each.numel() for each in parameters.values())] * bool(apart))
        self._others = [name for name in self._parameters if name not in matrices]
        self._flat_directions, self._directions = _side_by_side({name: parameters[name] for name in matrices})
        self._moments = {
            name: {"momentum": torch.zeros_like(parameter)}
            if name in matrices
            else {key: torch.zeros_like(parameter) for key in ("exp_avg", "exp_avg_sq")}
            | {"step": parameter.new_zeros(())}
            for name, parameter in self._parameters.items()
        }
        self._norms = self._flat.new_zeros(())
        self.steps = 0  # Since it was made.

    def step(self, loss: Tensor | None, learning_rate: float) -> None:
        """Descend the sum of the workers' losses. One that has nothing to learn from gives None."""
        if loss is None:
            self._flat.zero_()
        else:
            found = torch.autograd.grad(loss, list(self._parameters.values()), materialize_grads=True)
            torch.cat([gradient.reshape(-1) for gradient in found], out=self._flat)
        with torch.no_grad():
            self._add_up(self._flat)
            for gradient in self._clipped:
                norm = gradient.dot(gradient).sqrt()
                gradient *= (self._max_norm / (norm + 1e-6)).clamp(max=1)
                self._norms += norm
            if self._directions:
                self._move_matrices(self._matrix_pace * learning_rate)
            self._move_others(learning_rate)
        self.steps += 1

    def check(self) -> None:
        """Call this before weights are used or saved. Asking at every step would keep a GPU waiting."""
        if not self._norms.isfinite():
            raise SparringError("Training diverged: the loss is not finite. The run keeps its last saved state.")

    def _add_up(self, values: Tensor) -> None:
        if self._peers.count > 1:
            values.copy_(torch.from_numpy(self._peers.add_up(values.cpu().numpy())))

    def _move_others(self, rate: float) -> None:
        parameters, gradients = ([every[n] for n in self._others] for every in (self._parameters, self._gradients))
        means, squares, steps = (
            [self._moments[n][key] for n in self._others] for key in ("exp_avg", "exp_avg_sq", "step")
        )
        adamw(
            *(parameters, gradients, means, squares, [], steps),
            fused=True,
            amsgrad=False,
            beta1=_BETAS[0],
            beta2=_BETAS[1],
            lr=rate,
            weight_decay=self._weight_decay,
            eps=_EPSILON,
            maximize=False,
        )

    def _move_matrices(self, rate: float) -> None:
        """Finding a direction is costly, so the workers take a matrix each."""
        peers = self._peers
        self._flat_directions.zero_()
        for turn, (name, direction) in enumerate(self._directions.items()):
            pair = self._moments[name]["momentum"], self._gradients[name]
            muon.follow(*pair)
            if turn % peers.count == peers.rank:
                direction.copy_(muon.direction(*pair))
        self._add_up(self._flat_directions)
        for name, direction in self._directions.items():
            self._parameters[name].mul_(1 - rate * self._weight_decay).sub_(direction, alpha=rate)

    def _tensors(self) -> dict[str, Tensor]:
        return {
            f"{name}.{key}": tensor.detach()
            for name, parameter in self._parameters.items()
            for key, tensor in ({"value": parameter} | self._moments[name]).items()
        }

    def state(self) -> dict[str, np.ndarray]:
        """The parameters and their moments."""
        return {name: tensor.cpu().numpy().copy() for name, tensor in self._tensors().items()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        """Whatever the state lacks, such as a critic, stays as it is."""
        state = by_name(state, self._own)
        for name, tensor in self._tensors().items():
            if name in state:
                tensor.copy_(torch.tensor(state[name]).reshape(tensor.shape))


def by_name(state: dict[str, np.ndarray], names: Sequence[str]) -> dict[str, np.ndarray]:
    """Version 1 of runs numbered the parameters. Those beyond `names` were a critic's, of a kind that has gone."""
    named, renamed = {str(number): name for number, name in enumerate(names)}, {}
    for key, array in state.items():
        owner, _, part = key.rpartition(".")
        renamed[f"{named[owner]}.{part}" if owner in named else key] = array
    return renamed


def _side_by_side(tensors: Mapping[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
    """Zeros of these shapes, as one flat tensor and as its parts."""
    sizes = [tensor.numel() for tensor in tensors.values()]
    flat = torch.zeros(sum(sizes), device=next((tensor.device for tensor in tensors.values()), None))
    return flat, {name: part.view(tensors[name].shape) for name, part in zip(tensors, flat.split(sizes), strict=True)}
