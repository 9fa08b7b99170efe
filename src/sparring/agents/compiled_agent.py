"""An agent with a plain network. It acts in one compiled call, without torch and without the GIL."""

import numpy as np

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.policy import Choices, Turn
from sparring.agents.sparse import accumulate, aligned_zeros, dot, is_dense, working_memory
from sparring.jit import vectorised


class CompiledAgent(Agent):
    def __init__(self, architecture: Architecture, weights: Weights, temperature: float = 1.0) -> None:
        if {name: array.shape for name, array in weights.items()} != architecture.shapes():
            raise ValueError("the weights do not fit the architecture")
        super().__init__(architecture, weights, temperature)
        own, layers = self.weights, range(len(architecture.hidden))
        first = own["weights.0"] * np.reshape(own.get("input_scale", architecture.observation_scale or 1), (-1, 1))
        centred = own["biases.0"] - own.get("input_mean", np.zeros(len(first))) @ first
        self._head_size = own["head.weight"].size + own["head.bias"].size
        self._layers = [
            (first.astype(np.float32), centred.astype(np.float32)),
            *((own[f"weights.{n}"], own[f"biases.{n}"]) for n in layers[1:]),
        ]
        parts = [part.ravel() for layer in (*self._layers, (own["head.weight"], own["head.bias"])) for part in layer]
        self._flat = np.concatenate(parts, out=aligned_zeros(sum(map(len, parts))))
        self._strategy = own.get("strategy", np.zeros((0, architecture.hidden[0]), np.float32))
        self._sizes, self._heads = (
            np.array([architecture.observation_size, *architecture.hidden]),
            np.array(architecture.heads),
        )
        self._longest = max(*self._sizes.tolist(), architecture.actions, architecture.condition_size)

    def act_on(self, turn: Turn, rows: np.ndarray, condition: np.ndarray, out: Choices) -> None:
        scratch = aligned_zeros(2, -(-self._longest // 16) * 16), working_memory(self._longest)
        observation, flat, sizes = turn.step.observation, self._flat, self._sizes
        if not condition.shape[1] and is_dense(observation[rows[:32]]):
            # The kernel is then left with a network of no hidden layers.
            features = self._features(observation[rows, : sizes[0]])
            observation, flat, sizes = features, flat[-self._head_size :], sizes[-1:]
        network = flat, self._strategy, sizes, self._heads, 1 / self.temperature
        _act(*network, observation, turn.step.mask, rows, condition, turn.luck, *out, *scratch)

    def _features(self, hidden: np.ndarray) -> np.ndarray:
        for weight, bias in self._layers:
            hidden = hidden @ weight
            hidden += bias
            np.maximum(hidden, 0, out=hidden)
        return hidden

    def chances(self, observation: np.ndarray, mask: np.ndarray, memory: np.ndarray) -> np.ndarray:
        logits = self._features(observation) @ self.weights["head.weight"][:-1].T + self.weights["head.bias"][:-1]
        logits = np.where(mask, logits.astype(float) / self.temperature, -np.inf)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


@vectorised
def _act(
    flat: np.ndarray,
    strategy: np.ndarray,
    sizes: np.ndarray,
    heads: np.ndarray,
    sharpness: float,
    observation: np.ndarray,
    mask: np.ndarray,
    rows: np.ndarray,
    condition: np.ndarray,
    luck: np.ndarray,
    action: np.ndarray,
    log_probability: np.ndarray,
    value: np.ndarray,
    memory: np.ndarray,
    nonzero: np.ndarray,
) -> None:
    actions, layers = mask.shape[1], len(sizes) - 1
    for position in range(len(rows)):
        row, at = rows[position], 0
        for layer in range(layers):
            inputs, outputs = sizes[layer], sizes[layer + 1]
            weights = flat[at : at + inputs * outputs].reshape(inputs, outputs)
            bias, total = flat[at + inputs * outputs :], memory[layer % 2][:outputs]
            for column in range(outputs):
                total[column] = bias[column]
            if layer == 0:
                accumulate(observation[row][:inputs], weights, total, 1.0, nonzero)
                accumulate(condition[position], strategy, total, 1.0, nonzero)
            else:
                accumulate(memory[1 - layer % 2][:inputs], weights, total, 1.0, nonzero)
            for column in range(outputs):
                total[column] = max(total[column], np.float32(0))
            at += (inputs + 1) * outputs
        width = sizes[layers]
        if layers == 0:
            for column in range(width):
                memory[1, column] = observation[position, column]
        features, logits = memory[1 - layers % 2][:width], memory[layers % 2]
        head = flat[at : at + (actions + 1) * width].reshape(actions + 1, width)
        head_bias = flat[at + (actions + 1) * width :]
        value[row] = dot(features, head[actions]) + head_bias[actions]
        for option in range(actions):
            if mask[row, option]:
                logits[option] = sharpness * (dot(features, head[option]) + head_bias[option])
        first = 0
        for part in range(len(heads)):
            last = first + heads[part]
            drawn = _sample(logits[first:last], mask[row][first:last], luck[row, part])
            action[row, part], log_probability[row, part] = drawn
            first = last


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
