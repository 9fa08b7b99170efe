"""Agents that act in torch: on a GPU, or on a CPU if their network is no perceptron."""

import numpy as np
import torch

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.batch_agent import BatchAgent, Decisions, Sampled
from sparring.models.devices import one_thread
from sparring.models.network import Network
from sparring.models.protocol import Inputs, Model


class TorchAgent(BatchAgent):
    gives_features = True

    def __init__(self, architecture: Architecture, weights: Weights, temperature: float = 1.0) -> None:
        super().__init__(architecture, weights, temperature)
        try:
            self._model: Model = Network.holding(architecture, self.weights)
        except RuntimeError as error:
            raise ValueError("the weights do not fit the architecture") from error
        self._place = torch.device("cpu")

    @torch.no_grad()
    def sample(self, decisions: Decisions, *, with_all_options: bool = False) -> Sampled:
        """Actions are drawn on the device, and come back in one transfer."""
        *inputs, noise = (torch.from_numpy(array).to(self._place) for array in decisions)
        with one_thread():
            out = self._model.sample(Inputs(*inputs), noise, self.temperature)
        win = out.value * 0 if out.win is None else out.win.sigmoid()
        nothing = out.action[:, :0]
        parts = [out.action, out.log_probability, out.value[:, None], win[:, None]]
        parts += [nothing if part is None else part for part in (out.memory, out.features)]
        ends = np.cumsum([part.shape[1] for part in parts[:-1]])
        action, log_probability, value, won, memory, features = np.hsplit(torch.cat(parts, 1).cpu().numpy(), ends)
        options = out.policies.log_probabilities.cpu().numpy() if with_all_options else None
        return Sampled(action, log_probability, value[:, 0], won[:, 0], memory, options, features)


class DeviceAgent(TorchAgent):
    """It acts wherever its model is, and keeps no other copy of the weights. It is for playing, not for storing."""

    def __init__(self, model: Model, temperature: float = 1.0) -> None:
        Agent.__init__(self, model.architecture, {}, temperature)
        self._model, self._place = model, next(model.parameters()).device
