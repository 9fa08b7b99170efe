"""An agent whose network reads entities. It acts in torch, on the CPU."""

import numpy as np
import torch

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.policy import Choices, Turn
from sparring.core.heads import by_head
from sparring.models.network import Inputs, Network, Outputs


class TorchAgent(Agent):
    def __init__(self, architecture: Architecture, weights: Weights, temperature: float = 1.0) -> None:
        super().__init__(architecture, weights, temperature)
        try:
            self._network = Network.holding(architecture, self.weights).eval()
        except RuntimeError as error:
            raise ValueError("the weights do not fit the architecture") from error

    def act_on(self, turn: Turn, rows: np.ndarray, condition: np.ndarray, out: Choices) -> None:
        step = turn.step
        seats = step.match[rows], step.seat[rows], slice(self.memory_size)
        memory, mask = turn.memory[seats], step.mask[rows]
        outputs = self._evaluate(step.observation[rows], mask, condition, memory)
        turn.memory[seats], out.value[rows] = memory, outputs.value.numpy()
        if outputs.win is not None:
            out.win[rows] = outputs.win.sigmoid().numpy()
        for head, part in enumerate(by_head(outputs.log_probabilities.numpy(), self.architecture.heads)):
            so_far = np.exp(part.astype(float)).cumsum(axis=1)
            action = (so_far > turn.luck[rows, head, None] * so_far[:, -1:]).argmax(axis=1)
            out.action[rows, head], out.log_probability[rows, head] = action, part[np.arange(len(rows)), action]

    def chances(self, observation: np.ndarray, mask: np.ndarray, memory: np.ndarray) -> np.ndarray:
        outputs = self._evaluate(observation, mask, np.zeros((len(mask), 0), np.float32), memory)
        odds = np.exp(outputs.log_probabilities.numpy().astype(float))
        return odds / odds.sum(axis=1, keepdims=True)

    @torch.no_grad()
    def _evaluate(
        self, observation: np.ndarray, mask: np.ndarray, condition: np.ndarray, memory: np.ndarray
    ) -> Outputs:
        inputs = Inputs(*map(torch.from_numpy, (observation, mask, condition, memory)))
        # The batches are small. Split among threads, they are many times slower as soon as a core is busy.
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            outputs = self._network(inputs, temperature=self.temperature)
        finally:
            torch.set_num_threads(threads)
        if outputs.memory is not None:
            memory[:] = outputs.memory.numpy()
        return outputs
