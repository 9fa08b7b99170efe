"""The trainable form of a `ChessAgent`, for the shared learner. Its value is the model's verdict on the position."""

import numpy as np
import torch
from torch import Tensor, nn

from sparring.agents.architecture import Architecture
from sparring.chess.model.agent import conditions_for, settings_of
from sparring.chess.model.network import STANDING, HumanNetwork
from sparring.chess.model.torch_operations import TorchOperations
from sparring.chess.rules.features import Features
from sparring.chess.rules.views import positions_in
from sparring.models.heads import decide_at_once
from sparring.models.protocol import Chooser, Inputs, Model, Outputs


class ChessNetwork(Model):
    def __init__(self, architecture: Architecture, weights: dict[str, np.ndarray]) -> None:
        super().__init__()
        self.architecture, self._shape, self._names = architecture, settings_of(architecture).shape, sorted(weights)
        self.weights = nn.ParameterList(torch.from_numpy(weights[name]) for name in self._names)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: weight.detach().cpu().numpy() for name, weight in zip(self._names, self.weights, strict=True)}

    def forward(self, inputs: Inputs, chooser: Chooser, temperature: float | Tensor = 1.0) -> Outputs:
        """The candidates are the legal moves, which come first among the options."""
        observation = inputs.observation.cpu().numpy()
        do, features = TorchOperations(inputs.mask.device), Features(positions_in(observation))
        network = HumanNetwork(self._shape, dict(zip(self._names, self.weights, strict=True)), do)
        out = network(features, conditions_for(self.architecture, len(observation)))
        places = features.owners, np.arange(len(features.owners)) - features.positions.starts[features.owners]
        logits = out.log_chances.new_zeros(inputs.mask.shape).index_put(tuple(map(do.array, places)), out.log_chances)
        decided = decide_at_once(logits, inputs, self.architecture.heads, chooser, temperature)
        return Outputs(*decided, (out.of_positions[:, STANDING] / 2).tanh())
