"""An agent as an ONNX graph, with its scaling, masks, temperature and memory inside."""

import contextlib
import io
import logging
import warnings

import numpy as np
import torch
from torch import Tensor, nn

from sparring.agents.agent import Agent
from sparring.models.network import Inputs, Network

Arrays = dict[str, np.ndarray]
_OPSET = 18


class Exportable(nn.Module):
    def __init__(self, agent: Agent) -> None:
        super().__init__()
        shape, self._temperature = agent.architecture, agent.temperature
        self.network = Network.holding(shape, agent.weights)
        self.inputs = ["observation", "mask", *["memory"] * bool(shape.lstm), *["coach"] * bool(shape.coach)]
        self.outputs = ["probabilities", "value", *["next_memory"] * bool(shape.lstm), *["win"] * shape.win_head]

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        given, condition = dict(zip(self.inputs, inputs, strict=True)), None
        if "coach" in given:
            condition = nn.functional.pad(given["coach"] - 1, (self.network.architecture.strategy_size, 0))
        found = self.network(
            Inputs(given["observation"], given["mask"], condition, given.get("memory")), self._temperature
        )
        others = found.memory, None if found.win is None else found.win.sigmoid()
        return (
            found.log_probabilities.exp() * given["mask"],
            found.value,
            *(each for each in others if each is not None),
        )

    @torch.no_grad()
    def answer(self, inputs: Arrays) -> Arrays:
        """torch's own, for comparing with."""
        found = self(*(torch.from_numpy(inputs[name]) for name in self.inputs))
        return {name: tensor.numpy() for name, tensor in zip(self.outputs, found, strict=True)}

    def as_onnx(self, example: Arrays) -> bytes:
        """The example needs two rows or more, or the graph would take only that many."""
        batch, tensors = torch.export.Dim("batch"), tuple(torch.from_numpy(example[name]) for name in self.inputs)
        # The exporter's notes are about torch's insides.
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            program = torch.onnx.export(
                self.eval(),
                tensors,
                input_names=self.inputs,
                output_names=self.outputs,
                opset_version=_OPSET,
                dynamic_shapes=(tuple({0: batch} for _ in tensors),),
                dynamo=True,
                verbose=False,
            )
        assert program is not None
        model = program.model_proto
        for part in (*model.graph.node, *model.graph.value_info, model.graph):
            part.ClearField("metadata_props")  # Stack traces, with this computer's paths.
        return model.SerializeToString()
