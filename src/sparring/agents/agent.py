"""A trained policy with fixed weights. It acts in one compiled call, without torch and without the GIL."""

import itertools
import math

import numpy as np
from pydantic import BaseModel, Field, PositiveInt

from sparring.agents.policy import Choices
from sparring.agents.sparse import accumulate, aligned_zeros, working_memory
from sparring.jit import vectorised


class Architecture(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """ReLU layers, then one linear head with a logit for each action and, last, the value."""

    observation_size: PositiveInt
    observation_scale: float
    hidden: tuple[PositiveInt, ...] = Field(min_length=1)
    actions: PositiveInt

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The weights' names and shapes, in order of use. Hidden layers are input-major, the head output-major."""
        shapes: dict[str, tuple[int, ...]] = {}
        for layer, (inputs, outputs) in enumerate(itertools.pairwise((self.observation_size, *self.hidden))):
            shapes |= {f"weights.{layer}": (inputs, outputs), f"biases.{layer}": (outputs,)}
        return shapes | {"head.weight": (self.actions + 1, self.hidden[-1]), "head.bias": (self.actions + 1,)}


class Agent:
    def __init__(self, architecture: Architecture, weights: dict[str, np.ndarray]) -> None:
        """Copies the weights, so that later training cannot change this agent."""
        shapes = architecture.shapes()
        if {name: array.shape for name, array in weights.items()} != shapes:
            raise ValueError("the weights do not fit the architecture")
        self.architecture = architecture
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
        self._flat = np.concatenate([weights[name].ravel() for name in shapes], out=aligned_zeros(ends[-1]))
        self._flat.flags.writeable = False
        if not np.isfinite(self._flat).all():
            raise ValueError("some weights are not finite")
        self._sizes = np.array([architecture.observation_size, *architecture.hidden])
        self._longest = max(*architecture.hidden, architecture.actions, architecture.observation_size)
        parts = np.split(self._flat, ends[:-1])
        self.weights = {name: part.reshape(shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}

    def at_temperature(self, temperature: float) -> "Agent":
        """A copy with its logits divided by `temperature`: below 1, it strays less from its likeliest action."""
        weights = {name: array.copy() for name, array in self.weights.items()}
        for name in ("head.weight", "head.bias"):
            weights[name][: self.architecture.actions] /= temperature
        return Agent(self.architecture, weights)

    def act(self, observation: np.ndarray, mask: np.ndarray, rows: np.ndarray, luck: np.ndarray, out: Choices) -> None:
        memory = aligned_zeros(2, -(-self._longest // 16) * 16)
        scale, nonzero = self.architecture.observation_scale, working_memory(self._longest)
        _act(self._flat, self._sizes, scale, observation, mask, rows, luck, *out, memory, nonzero)


@vectorised
def _act(
    flat: np.ndarray,
    sizes: np.ndarray,
    scale: float,
    observation: np.ndarray,
    mask: np.ndarray,
    rows: np.ndarray,
    luck: np.ndarray,
    action: np.ndarray,
    log_probability: np.ndarray,
    value: np.ndarray,
    memory: np.ndarray,
    nonzero: np.ndarray,
) -> None:
    actions, layers = mask.shape[1], len(sizes) - 1
    for row in rows:
        at = 0
        for layer in range(layers):
            inputs, outputs = sizes[layer], sizes[layer + 1]
            weights = flat[at : at + inputs * outputs].reshape(inputs, outputs)
            bias, total = flat[at + inputs * outputs :], memory[layer % 2][:outputs]
            for column in range(outputs):
                total[column] = bias[column]
            if layer == 0:
                accumulate(observation[row], weights, total, scale, nonzero)
            else:
                accumulate(memory[1 - layer % 2][:inputs], weights, total, 1.0, nonzero)
            for column in range(outputs):
                total[column] = max(total[column], np.float32(0))
            at += (inputs + 1) * outputs
        width = sizes[layers]
        features, logits = memory[1 - layers % 2][:width], memory[layers % 2]
        head = flat[at : at + (actions + 1) * width].reshape(actions + 1, width)
        head_bias = flat[at + (actions + 1) * width :]
        value[row] = _dot(features, head[actions]) + head_bias[actions]
        for option in range(actions):
            if mask[row, option]:
                logits[option] = _dot(features, head[option]) + head_bias[option]
        action[row], log_probability[row] = _sample(logits, mask[row], luck[row])


@vectorised
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return float(total)


@vectorised
def _sample(logits: np.ndarray, legal: np.ndarray, luck: float) -> tuple[int, float]:
    """Draw from the softmax over the legal actions, overwriting the logits."""
    top, total, chosen = -np.inf, 0.0, 0
    for option in range(len(legal)):
        if legal[option]:
            top = max(top, logits[option])
    for option in range(len(legal)):
        if legal[option]:
            logits[option] = np.exp(np.float32(max(logits[option] - top, -80.0)))
            total += logits[option]
    remaining = luck * total
    for option in range(len(legal)):
        if legal[option]:
            chosen = option
            remaining -= logits[option]
            if remaining < 0:
                break
    return chosen, np.log(logits[chosen] / total)
