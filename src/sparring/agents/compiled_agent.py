"""A perceptron, with or without an LSTM. It acts in one compiled call, without torch and without the GIL."""

import functools
import threading
from typing import NamedTuple

import numpy as np

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.lstm_step import remember, sigmoid
from sparring.agents.policy import Choices, Turn
from sparring.agents.sparse import accumulate, aligned_zeros, dot, find_nonzero, is_dense, working_memory
from sparring.core.jit import vectorised


class _Network(NamedTuple):
    flat: np.ndarray  # Each layer's weights and biases in turn, and then the head's.
    sizes: np.ndarray  # Of the input, and of each hidden layer.
    heads: np.ndarray
    condition: np.ndarray
    gates: np.ndarray  # The LSTM's. This and the next two are empty if the network has no such part.
    recall: np.ndarray
    win: np.ndarray
    sharpness: float  # 1 / temperature.


class _Inputs(NamedTuple):
    rows: np.ndarray  # Those of the step to act on.
    observation: np.ndarray  # These three have all the step's rows.
    mask: np.ndarray
    uniform: np.ndarray
    condition: np.ndarray  # These two have one for each of `rows`.
    state: np.ndarray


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
        self._longest = max(
            architecture.observation_size,
            *architecture.hidden,
            architecture.actions,
            architecture.condition_size,
            2 * self.memory_size,
        )
        gates, recall = np.zeros((2, 0, 0), np.float32)
        if architecture.core:
            bias = own["lstm.bias_ih_l0"] + own["lstm.bias_hh_l0"]
            gates = _aligned(np.vstack([own["lstm.weight_ih_l0"].T, own["lstm.weight_hh_l0"].T, bias]))
            recall = _aligned(own["recall.weight"].T)
        self._network = _Network(
            flat=np.concatenate(parts, out=aligned_zeros(sum(map(len, parts)))),
            sizes=np.array([architecture.observation_size, *architecture.hidden]),
            heads=np.array(architecture.heads),
            condition=own.get("condition", np.zeros((0, architecture.hidden[0]), np.float32)),
            gates=gates,
            recall=recall,
            win=np.append(own["win.weight"], own["win.bias"]) if architecture.win_head else np.zeros(0, np.float32),
            sharpness=1 / temperature,
        )

    def act_on(self, turn: Turn, rows: np.ndarray, condition: np.ndarray, out: Choices) -> None:
        observation, network = np.ascontiguousarray(turn.step.observation), self._network
        if observation.dtype == np.float32 and is_dense(observation[rows[:32]]):
            # The kernel is then left with a network of no hidden layers.
            observation = self._features(observation[rows, : network.sizes[0]], condition)
            network = network._replace(flat=network.flat[-self._head_size :], sizes=network.sizes[-1:])
        seats = turn.step.match[rows], turn.step.seat[rows], slice(self.memory_size)
        state = turn.memory[seats] if self.memory_size else np.zeros((0, 0), np.float32)
        inputs = _Inputs(rows, observation, np.ascontiguousarray(turn.step.mask), turn.uniform, condition, state)
        _act(network, inputs, out, *_scratch(self._longest, threading.get_ident()))
        if self.memory_size:
            turn.memory[seats] = state

    def _features(self, hidden: np.ndarray, condition: np.ndarray) -> np.ndarray:
        for layer, (weight, bias) in enumerate(self._layers):
            hidden = hidden @ weight
            if layer == 0 and condition.shape[1]:
                hidden += condition @ self._network.condition[: condition.shape[1]]
            hidden += bias
            np.maximum(hidden, 0, out=hidden)
        return hidden

    def chances(self, observation: np.ndarray, mask: np.ndarray, memory: np.ndarray) -> np.ndarray:
        features = self._features(observation, np.zeros((len(mask), 0)))
        if self.memory_size:
            features, states = features.astype(np.float32), np.ascontiguousarray(memory)
            scratch = aligned_zeros(self._longest), working_memory(self._longest)
            for row, state in zip(features, states, strict=True):
                remember(row, state, self._network.gates, self._network.recall, *scratch)
            memory[:] = states
        logits = features @ self.weights["head.weight"][:-1].T + self.weights["head.bias"][:-1]
        logits = np.where(mask, logits.astype(float) / self.temperature, -np.inf)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


@functools.lru_cache(16)
def _scratch(longest: int, thread: int) -> tuple[np.ndarray, np.ndarray]:
    return aligned_zeros(3, -(-longest // 16) * 16), working_memory(longest)


def _aligned(matrix: np.ndarray) -> np.ndarray:
    return np.add(matrix, 0, out=aligned_zeros(*matrix.shape))


@vectorised
def _act(network: _Network, given: _Inputs, out: Choices, memory: np.ndarray, nonzero: np.ndarray) -> None:
    """The last two are working memory."""
    flat, sizes, heads, rows, observation, mask = (
        network.flat,
        network.sizes,
        network.heads,
        given.rows,
        given.observation,
        given.mask,
    )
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
                accumulate(given.condition[position], network.condition, total, 1.0, nonzero)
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
        if len(network.recall):
            remember(features, given.state[position], network.gates, network.recall, memory[2], nonzero)
        if len(network.win):
            out.win[row] = sigmoid(dot(features, network.win) + network.win[width])
        head = flat[at : at + (actions + 1) * width].reshape(actions + 1, width)
        head_bias = flat[at + (actions + 1) * width :]
        out.value[row] = dot(features, head[actions]) + head_bias[actions]
        first = 0
        for part in range(len(heads)):
            legal = nonzero[: find_nonzero(mask[row][first : first + heads[part]], nonzero)]
            for place, option in enumerate(legal):
                logits[place] = network.sharpness * (dot(features, head[first + option]) + head_bias[first + option])
            drawn, out.log_probability[row, part] = _sample(logits[: len(legal)], given.uniform[row, part])
            out.action[row, part] = legal[drawn]
            first += heads[part]


@vectorised
def _sample(logits: np.ndarray, uniform: float) -> tuple[int, float]:
    """Draw from their softmax, overwriting them."""
    top, total = np.float32(-np.inf), 0.0
    for logit in logits:
        top = max(top, logit)
    for option in range(len(logits)):
        logits[option] = np.exp(max(logits[option] - top, np.float32(-80)))
        total += logits[option]
    remaining, chosen = uniform * total, 0
    for option in range(len(logits) - 1):
        remaining -= logits[option]
        chosen += remaining >= 0
    return chosen, np.log(np.float32(logits[chosen] / total))
