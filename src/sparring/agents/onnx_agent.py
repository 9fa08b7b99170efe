"""A finished agent that plays from its ONNX graph, without torch and without the code of a user's model."""

import copy
from typing import Any, Self

import numpy as np

from sparring.agents.agent import Weights
from sparring.agents.architecture import Architecture
from sparring.agents.batch_agent import BatchAgent, Decisions, Sampled


class OnnxAgent(BatchAgent):
    can_learn = False

    def __init__(self, architecture: Architecture, weights: Weights, temperature: float, graph: bytes) -> None:
        import onnxruntime

        super().__init__(architecture, weights, temperature)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.graph, self._shift = graph, np.zeros(architecture.hidden[0], np.float32)
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def __reduce__(self) -> tuple:
        return type(self), (self.architecture, self.weights, self.temperature, self.graph), {"_shift": self._shift}

    def __copy__(self) -> Self:
        own = object.__new__(type(self))
        vars(own).update(vars(self))
        return own

    def at_temperature(self, temperature: float) -> Self:
        own = copy.copy(self)
        own.temperature = temperature
        return own

    def at_rating(self, rating: float) -> Self:
        own = copy.copy(self)
        own._shift = (self.architecture.skill_shares(np.array([rating])) @ self.weights["skill"])[0]
        return own

    def sample(self, decisions: Decisions, *, with_all_options: bool = False) -> Sampled:
        shape, count = self.architecture, len(decisions.mask)
        width = shape.observation_size + (shape.entities.layout.size if shape.entities else 0)
        given: dict[str, Any] = decisions._asdict() | {
            "observation": decisions.observation[:, :width].astype(np.float32),
            "condition": np.pad(
                decisions.condition, [(0, 0), (0, shape.condition_size - decisions.condition.shape[1])]
            ),
            "bias": np.tile(self._shift, (count, 1)),
            "temperature": np.full((count, 1), self.temperature, np.float32),
        }
        names = [output.name for output in self._session.get_outputs()]
        inputs = {each.name: np.ascontiguousarray(given[each.name]) for each in self._session.get_inputs()}
        found = dict(zip(names, self._session.run(None, inputs), strict=True))
        return Sampled(
            found["action"],
            found["log_probability"],
            found["value"],
            found.get("win", np.zeros(count, np.float32)),
            found.get("next_memory", decisions.memory),
            found.get("log_probabilities"),
        )
