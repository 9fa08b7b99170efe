"""The trainable form of a `ChessAgent`, for the shared learner. Its value is the model's verdict on the position."""

import numpy as np
import torch
from torch import nn

from sparring.agents.architecture import Architecture
from sparring.chess.model.agent import conditions_for
from sparring.chess.model.network import STANDING, HumanNetwork, Shape
from sparring.chess.model.operations import Groups
from sparring.chess.model.torch_operations import TorchOperations
from sparring.chess.rules.features import Features
from sparring.chess.rules.views import positions_in
from sparring.models.network import ILLEGAL, Inputs, Network, Outputs


class ChessNetwork(Network):
    def __init__(self, architecture: Architecture, weights: dict[str, np.ndarray]) -> None:
        nn.Module.__init__(self)
        assert architecture.chess is not None
        self.architecture, self._shape, self._names = architecture, Shape(**architecture.chess.shape), sorted(weights)
        self.weights = nn.ParameterList(torch.from_numpy(weights[name]) for name in self._names)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: weight.detach().cpu().numpy() for name, weight in zip(self._names, self.weights, strict=True)}

    def forward(self, inputs: Inputs, temperature: float = 1.0) -> Outputs:
        """Legal actions come first, so the columns mean the same with or without `inputs.options`."""
        observation = inputs.observation.cpu().numpy()
        do, features = TorchOperations(inputs.mask.device), Features(positions_in(observation))
        network = HumanNetwork(self._shape, dict(zip(self._names, self.weights, strict=True)), do)
        out = network(features, conditions_for(self.architecture, len(observation)))
        log_chances = out.log_chances
        if temperature != 1:
            log_chances = do.log_softmax(log_chances / temperature, Groups(features.owners, features.positions.starts))
        action = np.arange(len(features.owners)) - features.positions.starts[features.owners]
        log_probabilities = log_chances.new_full(inputs.mask.shape, ILLEGAL)
        log_probabilities = log_probabilities.index_put((do.array(features.owners), do.array(action)), log_chances)
        return Outputs(log_probabilities, (out.of_positions[:, STANDING] / 2).tanh(), None, None)
