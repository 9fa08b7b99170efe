"""One learner: its network, its optimiser and its updates."""

import functools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from sparring.agents.agent import Agent
from sparring.agents.architecture import Architecture
from sparring.agents.storage import new_agent
from sparring.learning.averaging import Average
from sparring.learning.objective import FIGURES, Objective, Samples, Terms
from sparring.learning.optimiser import Descent
from sparring.learning.roles import Role
from sparring.learning.schedules import Scheduled
from sparring.learning.settings import Training
from sparring.learning.windows import Windows, cut_windows
from sparring.models.critic import Critic
from sparring.models.network import Network
from sparring.play.rollout import LAST, Experience
from sparring.runs.blueprint import trainable
from sparring.runs.grafts import Graft
from sparring.runtime.workers import Workers

_AVERAGED = "average."
_LEAST_VARIANCE = 0.02  # Before any reward is found, there is nothing to standardise.


class Learner:
    def __init__(
        self,
        role: Role,
        recipe: Training,
        workers: Workers,
        random: np.random.Generator,
        state: dict[str, np.ndarray] | None,
    ) -> None:
        self.agent = role.start.at_temperature(1)
        self._recipe, self._workers, self._random = recipe, workers, random
        self._network = _trainable(role.start, workers)
        parameters, critic = list(self._network.parameters()), None
        if (recipe.learner.value_sees_opponent or role.repertoire) and not role.start.architecture.chess:
            critic = Critic(self._network, 3 if role.repertoire else 1, recipe.seed).to(workers.device)
            parameters += critic.parameters()
        teacher = _trainable(role.teacher, workers) if role.teacher else None
        self._average = Average(self._network, recipe.learner.averaging) if recipe.learner.averaging else None
        magnet = self._average.network if self._average else None
        self._objective = Objective(self._network, critic, teacher, magnet, recipe, workers.device)
        self._descent = Descent(parameters, workers, max_norm=recipe.learner.max_gradient_norm)
        if state:
            self._restore(state)

    def snapshot(self, temperature: float) -> Agent:
        """The agent to keep: with the averaged weights, if there are any."""
        network = self._average.network if self._average else self._network
        return new_agent(network.architecture, network.arrays(), temperature)

    def state(self) -> dict[str, np.ndarray]:
        averaged = self._average.network.arrays() if self._average else {}
        return self._descent.state() | {_AVERAGED + name: array for name, array in averaged.items()}

    def _restore(self, state: dict[str, np.ndarray]) -> None:
        self._descent.restore({key: array for key, array in state.items() if not key.startswith(_AVERAGED)})
        if self._average:
            network = self._average.network
            for name, tensor in zip(network.arrays(), network.state_dict().values(), strict=True):
                tensor.copy_(torch.tensor(state[_AVERAGED + name]))
        self.agent = new_agent(self._network.architecture, self._network.arrays())

    def take_over(self, agent: Agent, version: int) -> None:
        """Weights that are newer than the optimiser's state."""
        for name, tensor in zip(self._network.arrays(), self._network.state_dict().values(), strict=True):
            tensor.copy_(torch.tensor(agent.weights[name]))
        self.agent, self._descent.steps = agent.at_temperature(1), version

    @property
    def version(self) -> int:
        return self._descent.steps

    def learn(self, rollouts: Sequence[Experience], progress: float) -> tuple[int, dict[str, float]]:
        """The decisions learned from, and figures to log. `progress`, from 0 to 1, sets the scheduled rates."""
        now, rollouts = (
            Scheduled.at(self._recipe, progress),
            [seen for seen in rollouts if (seen.successor != LAST).any()],
        )
        shards = min(self._workers.shards, len(rollouts))
        samples = self._workers.map(
            lambda shard: self._objective.samples(_merged(rollouts[shard::shards]), now.horizon_seconds), range(shards)
        )
        figures = self._learn(samples, now) if samples else {}
        figures |= {name: value for name, value in now._asdict().items() if value is not None}
        if self._average:
            self._average.follow(progress)
        self.agent = new_agent(self._network.architecture, self._network.arrays())
        return sum(int((seen.successor != LAST).sum()) for seen in rollouts), figures

    def _learn(self, samples: list[Samples], now: Scheduled) -> dict[str, float]:
        settings = self._recipe.learner
        usable = [np.flatnonzero(part.seen.successor != LAST) for part in samples]
        advantage = np.concatenate([part.advantage[rows] for part, rows in zip(samples, usable, strict=True)])
        target = np.concatenate([part.target[rows] for part, rows in zip(samples, usable, strict=True)])
        variance = float(target.var(0).sum())
        terms = Terms(
            now.entropy_weight,
            now.kl_weight,
            float(advantage.mean()),
            float(advantage.std()) + 1e-6,
            settings.value_weight / (max(variance, _LEAST_VARIANCE) if settings.standardise_values else 1),
            now.horizon_seconds,
            now.barrier_weight,
        )
        windows = None
        if self._objective.needs_sequences:
            windows = [cut_windows(part.seen.successor, settings.window) for part in samples]
            usable = [np.arange(len(part.lengths)) for part in windows]

        ages: list[tuple[int, int]] = []  # The rows in each shard, and the sum of their staleness.

        def loss_of(shards: Sequence[np.ndarray], shard: int) -> tuple[Tensor, Tensor]:
            chosen: np.ndarray | Windows = windows[shard].take(shards[shard]) if windows else shards[shard]
            used = chosen.rows[chosen.successor >= 0] if isinstance(chosen, Windows) else chosen
            ages.append((len(used), int((self._descent.steps - samples[shard].seen.version[used]).sum())))
            return self._objective.loss(samples[shard], chosen, terms)

        count = min(max(1, round(len(target) / settings.batch)), *map(len, usable))
        figures = []
        for _ in range(settings.epochs):
            batches = [np.array_split(self._random.permutation(units), count) for units in usable]
            for shards in zip(*batches, strict=True):
                figures.append(self._descent.step(functools.partial(loss_of, shards), len(shards), now.learning_rate))
        means = dict(zip(FIGURES, torch.stack(figures).mean(0).tolist(), strict=True))
        consumed, staleness = map(sum, zip(*ages, strict=True))
        return means | {
            "explained_variance": 1 - 2 * means["value_loss"] / (variance + 1e-8),
            "staleness": staleness / consumed,
            "sample_reuse": consumed / len(target),
        }


def grafted_state(state: dict[str, np.ndarray], shape: Architecture, graft: Graft) -> dict[str, np.ndarray]:
    """A learner's saved state, with more inputs."""
    network = Network(shape)
    names = [name for module in (network, Critic(network, 1, 0)) for name, _ in module.named_parameters()]
    averaged = {key.removeprefix(_AVERAGED): array for key, array in state.items() if key.startswith(_AVERAGED)}
    wider = {_AVERAGED + name: array for name, array in graft.weights(averaged).items()} if averaged else {}
    for index in map(names.index, ("weights.0", "own", "other")):
        for part in ("value", "exp_avg", "exp_avg_sq"):
            if (old := state.get(f"{index}.{part}")) is not None:
                # With no history, Adam's first steps on the new weights would be several times too long.
                wider[f"{index}.{part}"] = graft.rows(old, old.mean(0) if part == "exp_avg_sq" else 0.0)
    return state | wider


def _trainable(agent: Agent, workers: Workers) -> Network:
    weights = {name: array.copy() for name, array in agent.weights.items()}
    return trainable(agent.architecture, weights, bfloat16=workers.bfloat16).to(workers.device)


def _merged(rollouts: Sequence[Experience]) -> Experience:
    """Where there are more actors than shards of a batch, as with a GPU or a cluster."""
    if len(rollouts) == 1:
        return rollouts[0]
    firsts = np.cumsum([0, *(len(part.successor) for part in rollouts[:-1])])
    moved = [
        part._replace(successor=np.where(part.successor == LAST, LAST, part.successor + first))
        for part, first in zip(rollouts, firsts, strict=True)
    ]
    return Experience(*map(np.concatenate, zip(*moved, strict=True)))
