"""An agent as an ONNX graph, with its scaling, masks and memory inside."""

import contextlib
import io
import logging
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sparring.agents.agent import Agent
from sparring.core.errors import SparringError
from sparring.core.user_code import describe
from sparring.models.network import Network
from sparring.models.protocol import Inputs

Arrays = dict[str, np.ndarray]
_OPSET = 18


class Graph(nn.Module):
    """A network with named inputs and outputs. Of those that are asked for, it has the ones that it has a use for."""

    def __init__(self, agent: Agent, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        super().__init__()
        shape, self._temperature = agent.architecture, agent.temperature
        self.network = Network.holding(shape, agent.weights)
        uses = {"mask": shape.actions, "memory": shape.core, "coach": shape.coach, "condition": shape.condition_size}
        uses |= {"next_memory": shape.core, "win": shape.win_head}
        uses |= dict.fromkeys(["probabilities", "log_probabilities"], shape.actions)
        self.inputs, self.outputs = ([name for name in names if uses.get(name, True)] for names in (inputs, outputs))

    @classmethod
    def for_programs(cls, agent: Agent) -> "Graph":
        """Where heads can be drawn apart, the program draws them. Otherwise it gives the noise, and gets the action."""
        shape = agent.architecture
        draws = not shape.layout.is_plain or (shape.in_order and len(shape.heads) > 1)
        inputs = ["observation", "mask", "memory", "coach", *["noise"] * draws]
        return cls(agent, inputs, ["probabilities", "value", "next_memory", "win", *["bounded_action"] * draws])

    @classmethod
    def for_playing(cls, agent: Agent) -> "Graph":
        """What `OnnxAgent` runs."""
        inputs = ["observation", "mask", "condition", "memory", "noise", "bias", "temperature"]
        return cls(agent, inputs, ["action", "log_probability", "log_probabilities", "value", "next_memory", "win"])

    @property
    def output_names(self) -> list[str]:
        return [name.removeprefix("bounded_") for name in self.outputs]

    def forward(self, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        given, shape = dict(zip(self.inputs, inputs, strict=True)), self.network.architecture
        observation, condition = given["observation"], given.get("condition")
        if "coach" in given:
            condition = nn.functional.pad(given["coach"] - 1, (shape.strategy_size, 0))
        mask = given["mask"] if "mask" in given else observation[:, :0] > 0
        noise = given["noise"] if "noise" in given else observation[:, :1].expand(-1, len(shape.heads)) * 0
        seen = Inputs(observation, mask, condition, given.get("memory"), bias=given.get("bias"))
        out = self.network.sample(seen, noise, given.get("temperature", self._temperature))
        parts = zip(out.action.split(1, dim=1), shape.layout.heads, strict=True)
        found: dict[str, Callable[[], Any]] = {
            "probabilities": lambda: out.policies.log_probabilities.exp() * out.policies.mask,
            "log_probabilities": lambda: out.policies.log_probabilities,
            "bounded_action": lambda: torch.cat([x if head.size else x.clamp(*head.bounds) for x, head in parts], 1),
            "next_memory": lambda: out.memory,
            "win": lambda: out.win.sigmoid(),  # type: ignore[union-attr]
        }
        return tuple(found[name]() if name in found else getattr(out, name) for name in self.outputs)

    @torch.no_grad()
    def answer(self, inputs: Arrays) -> Arrays:
        """torch's own, for comparing with."""
        found = self(tuple(torch.from_numpy(inputs[name]) for name in self.inputs))
        return {name: tensor.numpy() for name, tensor in zip(self.output_names, found, strict=True)}

    def blank_inputs(self, rows: int) -> Arrays:
        shape = self.network.architecture
        widths = {"observation": shape.observation_size + (shape.entities.layout.size if shape.entities else 0)}
        widths |= {"mask": shape.layout.width, "condition": shape.condition_size, "memory": shape.memory_size}
        widths |= {"coach": len(shape.coach.events) if shape.coach else 0, "noise": len(shape.heads)}
        widths |= {"bias": shape.hidden[0], "temperature": 1}
        return {name: np.ones((rows, widths[name]), bool if name == "mask" else np.float32) for name in self.inputs}

    def as_onnx(self) -> bytes:
        batch, tensors = torch.export.Dim("batch", min=2), tuple(map(torch.from_numpy, self.blank_inputs(3).values()))
        # The exporter's notes are about torch's insides.
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        try:
            with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
                program = torch.onnx.export(
                    self.eval(),
                    (tensors,),
                    input_names=self.inputs,
                    output_names=self.output_names,
                    opset_version=_OPSET,
                    dynamic_shapes=(tuple({0: batch} for _ in tensors),),
                    dynamo=True,
                    verbose=False,
                )
        except RuntimeError as error:
            raise SparringError(
                f"torch cannot write this network as ONNX: {describe(error.__cause__ or error)}."
            ) from error
        assert program is not None
        model = program.model_proto
        for part in (*model.graph.node, *model.graph.value_info, model.graph):
            part.ClearField("metadata_props")  # Stack traces, with this computer's paths.
        return model.SerializeToString()
