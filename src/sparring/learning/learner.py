"""One learner: its network, its optimiser and its updates.

Every worker has a replica, which learns from that worker's own experience. Gradients are summed over the workers before
each step (as in DD-PPO, Wijmans et al. 2020), so the replicas stay equal and no experience is out of date.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.agents.agent import Agent
from sparring.agents.storage import new_agent
from sparring.core.peers import Peers
from sparring.learning.averaging import Average
from sparring.learning.batches import moved_to
from sparring.learning.objective import FIGURES, Objective, Samples, Terms
from sparring.learning.optimiser import Optimiser
from sparring.learning.roles import Role
from sparring.learning.sampling import chances_of_keeping
from sparring.learning.schedules import Scheduled
from sparring.learning.settings import Training
from sparring.learning.windows import Windows, cut_windows
from sparring.models.devices import Device
from sparring.models.forms import acting, trainable
from sparring.play.rollout import LAST, Experience

AVERAGED = "average."
_LEAST_VARIANCE = 0.02  # Before any reward is found, there is nothing to standardise.


class _Moments(NamedTuple):
    """Of all the workers' decisions in one rollout."""

    decisions: int
    advantage_mean: float
    advantage_spread: float
    target_variance: float
    version: float  # The mean, of the weights that acted.


class Learner:
    def __init__(self, role: Role, recipe: Training, peers: Peers, device: Device, random: np.random.Generator) -> None:
        settings, shape = recipe.learner, role.start.architecture
        self._recipe, self._peers, self._device, self._random = recipe, peers, device, random
        self._network = trainable(shape, role.start.weights, device)
        has_critic = settings.value_sees_opponent or role.repertoire
        critic = self._network.critic(3 if role.repertoire else 1, recipe.seed) if has_critic else None
        critics = list(critic.to(device.place).parameters()) if critic else []
        parameters = [weights for weights in self._network.parameters() if weights.requires_grad]
        teacher = trainable(role.teacher.architecture, role.teacher.weights, device) if role.teacher else None
        self._average = Average(self._network, settings.averaging) if settings.averaging else None
        magnet = self._average.network if self._average else None
        self._objective = Objective(self._network, critic, teacher, magnet, recipe)
        self._optimiser = Optimiser(
            [*parameters, *critics], peers, max_norm=settings.max_gradient_norm, apart=len(critics)
        )
        self.agent = acting(self._network)

    @property
    def version(self) -> int:
        return self._optimiser.steps

    def snapshot(self, temperature: float, *, averaged: bool = True) -> Agent:
        """An agent to keep: with the averaged weights, if there are any."""
        network = self._average.network if self._average and averaged else self._network
        return new_agent(network.architecture, network.arrays(), temperature)

    def state(self) -> dict[str, np.ndarray]:
        self._optimiser.check()
        averaged = self._average.network.arrays() if self._average else {}
        return self._optimiser.state() | {AVERAGED + name: array.copy() for name, array in averaged.items()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self._optimiser.restore({key: array for key, array in state.items() if not key.startswith(AVERAGED)})
        if self._average:
            network = self._average.network
            for name, tensor in zip(network.arrays(), network.state_dict().values(), strict=True):
                tensor.copy_(torch.tensor(state[AVERAGED + name]))
        self.agent = acting(self._network)

    def learn(self, experience: Experience, progress: float) -> tuple[int, dict[str, float]]:
        """The decisions that all the workers learned from, and this worker's figures to log.

        `progress`, from 0 to 1, sets the scheduled rates.
        """
        now = Scheduled.at(self._recipe, progress)
        seen = Experience(*moved_to(self._device.place, experience))
        taught = np.where(experience.is_taught, experience.successor, LAST)
        if experience.teacher_memory.shape[1] and len((whole := cut_windows(taught, 1 << 30)).rows):
            experience.teacher_memory[:] = self._objective.follow_with_teacher(seen, whole).cpu().numpy()
        samples = self._objective.samples(seen, now.horizon_seconds)
        (rows,) = moved_to(self._device.place, [np.flatnonzero(experience.successor != LAST)])
        moments = self._moments(samples, rows)
        figures = self._descend(samples, rows, experience, moments, now) if moments.decisions else {}
        self._optimiser.check()
        if self._average:
            self._average.follow(progress)
        self.agent = acting(self._network)
        return moments.decisions, figures | {name: value for name, value in now._asdict().items() if value is not None}

    def _moments(self, samples: Samples, rows: Tensor) -> _Moments:
        columns = torch.column_stack([samples.seen.version.float(), samples.advantage, samples.target])[rows]
        own = torch.cat([columns.sum(0), columns.square().sum(0)]).tolist()
        decisions, *sums = self._peers.totals(len(rows), *own)
        means, squares = np.reshape(sums, (2, -1)) / max(decisions, 1)
        variances = np.maximum(squares - means**2, 0)
        return _Moments(int(decisions), means[1], variances[1] ** 0.5 + 1e-6, variances[2:].sum(), means[0])

    def _descend(
        self, samples: Samples, rows: Tensor, experience: Experience, moments: _Moments, now: Scheduled
    ) -> dict[str, float]:
        settings, began = self._recipe.learner, self.version
        terms = Terms(
            now.entropy_weight,
            now.kl_weight,
            moments.advantage_mean,
            moments.advantage_spread,
            settings.value_weight
            / (max(moments.target_variance, _LEAST_VARIANCE) if settings.standardise_values else 1),
            now.horizon_seconds,
            now.barrier_weight,
        )
        count, share = max(1, round(moments.decisions / settings.batch)), len(rows) / moments.decisions
        if settings.kept_share < 1 and not self._objective.needs_sequences:
            chances = chances_of_keeping(samples.advantage[rows] - moments.advantage_mean, settings.kept_share)
            samples = samples._replace(chance=torch.ones_like(samples.advantage).index_put((rows,), chances))
        figures, used = [], 0
        for _ in range(settings.epochs):
            for batch in self._batches(samples, rows, experience, count):
                if batch is None:
                    self._optimiser.step(None, now.learning_rate)
                    continue
                loss, found = self._objective.loss(samples, batch, terms)
                self._optimiser.step(share * loss, now.learning_rate)
                figures.append(found)
                used += len(batch.rows) - len(batch.lengths) if isinstance(batch, Windows) else len(batch)
        if not figures:
            return {}
        means = dict(zip(FIGURES, torch.stack(figures).mean(0).tolist(), strict=True))
        return means | {
            "explained_variance": 1 - 2 * means["value_loss"] / (moments.target_variance + 1e-8),
            "staleness": (began + self.version - 1) / 2 - moments.version,
            "sample_reuse": used / len(rows),
        }

    def _batches(
        self, samples: Samples, rows: Tensor, experience: Experience, count: int
    ) -> Iterator[Tensor | Windows | None]:
        """One epoch. Every worker takes the same number of steps, so one with little experience may have gaps."""
        if self._objective.needs_sequences:
            windows = cut_windows(experience.successor, self._recipe.learner.window)
            is_taught = experience.is_taught[windows.firsts]
            for part in np.array_split(self._random.permutation(len(windows.lengths)), count):
                yield windows.take(part[np.argsort(~is_taught[part], kind="stable")]) if len(part) else None
            return
        if samples.chance is not None:
            (lots,) = moved_to(rows.device, [self._random.random(len(rows), np.float32)])
            rows = rows[lots < samples.chance[rows]]
        (order,) = moved_to(rows.device, [self._random.permutation(len(rows))])
        for some in rows[order].tensor_split(count):
            yield some if len(some) else None
