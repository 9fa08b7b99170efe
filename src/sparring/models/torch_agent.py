"""Agents that act in torch: on a GPU, or on a CPU if their network reads entities."""

import numpy as np
import torch

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.policy import Choices, Turn
from sparring.models.network import Inputs, Network, Outputs


class TorchAgent(Agent):
    def __init__(self, architecture: Architecture, weights: Weights, temperature: float = 1.0) -> None:
        super().__init__(architecture, weights, temperature)
        try:
            self._network = Network.holding(architecture, self.weights)
        except RuntimeError as error:
            raise ValueError("the weights do not fit the architecture") from error
        self._place = torch.device("cpu")

    @torch.no_grad()
    def act_on(self, turn: Turn, rows: np.ndarray, condition: np.ndarray, out: Choices) -> None:
        """Actions are drawn on the device, and come back in one transfer."""
        step, heads = turn.step, self.architecture.heads
        seats = step.match[rows], step.seat[rows], slice(self.memory_size)
        outputs = self._evaluate(step.observation[rows], step.mask[rows], condition, turn.memory[seats])
        # In float32 a number just under 1 would round up to it, and draw an action past the last legal one.
        luck = torch.from_numpy(np.minimum(turn.luck[rows], 1 - 1e-6).astype(np.float32)).to(self._place)
        actions, log_probabilities = [], []
        for head, part in enumerate(outputs.log_probabilities.split(list(heads), dim=1)):
            odds = part.softmax(1)
            so_far = odds.cumsum(1)
            reached = (so_far > luck[:, head, None] * so_far[:, -1:]) & (odds > 0)
            actions.append(reached.float().argmax(1, keepdim=True))
            log_probabilities.append(part.gather(1, actions[-1]))
        win = outputs.value * 0 if outputs.win is None else outputs.win.sigmoid()
        memory = [] if outputs.memory is None else [outputs.memory]
        found = torch.column_stack([*(a.float() for a in actions), *log_probabilities, outputs.value, win, *memory])
        action, log_probability, estimates, remembered = np.hsplit(
            found.cpu().numpy(), np.cumsum([len(heads)] * 2 + [2])
        )
        out.action[rows], out.log_probability[rows], turn.memory[seats] = action, log_probability, remembered
        out.value[rows], out.win[rows] = estimates.T

    @torch.no_grad()
    def chances(self, observation: np.ndarray, mask: np.ndarray, memory: np.ndarray) -> np.ndarray:
        outputs = self._evaluate(observation, mask, np.zeros((len(mask), 0), np.float32), memory)
        if outputs.memory is not None:
            memory[:] = outputs.memory.cpu().numpy()
        odds = np.exp(outputs.log_probabilities.cpu().numpy().astype(float))
        return odds / odds.sum(axis=1, keepdims=True)

    def _evaluate(self, *arrays: np.ndarray) -> Outputs:
        """The arrays are observations, masks, conditions and memories."""
        inputs = Inputs(*(torch.from_numpy(array).to(self._place) for array in arrays))
        # The batches are small. Split among threads, they are many times slower as soon as a core is busy.
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            return self._network(inputs, temperature=self.temperature)
        finally:
            torch.set_num_threads(threads)


class DeviceAgent(TorchAgent):
    """It acts wherever its network is, and keeps no other copy of the weights. It is for playing, not for storing."""

    def __init__(self, network: Network, temperature: float = 1.0) -> None:
        Agent.__init__(self, network.architecture, {}, temperature)
        self._network, self._place = network, next(network.parameters()).device
