"""One learner: its network, its optimiser and its updates.

Every worker has a replica, which learns from that worker's own experience. Gradients are summed over the workers before
each step (as in DD-PPO, Wijmans et al. 2020), so the replicas stay equal and no experience is out of date.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from sparring.agents.agent import Agent
from sparring.agents.storage import new_agent
from sparring.core.peers import Peers
from sparring.learning.averaging import Average
from sparring.learning.batches import Windows, chances_of_keeping, cut_windows, moved_to
from sparring.learning.objective import LossWeights, Objective, Samples
from sparring.learning.optimiser import Optimiser
from sparring.learning.schedules import Scheduled
from sparring.learning.settings import Training
from sparring.models.devices import Device
from sparring.models.symmetry import keep_tied
from sparring.models.torch_agent import acting, trainable
from sparring.play.actor import LearnerSpec
from sparring.play.experience import LAST, Experience

AVERAGED, CRITIC = "average.", "critic"  # In the names of saved arrays.
_FILTER_PACE = 3.0  # Muon's rate, as a multiple of Adam's.
_LEAST_VARIANCE = 0.02  # Before any reward is found, there is nothing to standardise.


@dataclass(kw_only=True)
class Update:
    """Learning from one rollout."""

    experience: Experience
    samples: Samples  # The same on the network's device, with advantages and targets.
    rows: Tensor  # Those that are decisions to learn from.
    progress: float
    now: Scheduled
    weights: LossWeights
    decisions: int  # Of all the workers, as are the next two.
    target_variance: float
    lag: float  # The gradient steps between the weights that acted, on average, and the first that learn.
    steps: int = 0
    rows_used: int = 0
    figures: defaultdict[str, list[Tensor]] = field(default_factory=lambda: defaultdict(list))


class Learner:
    def __init__(
        self,
        spec: LearnerSpec,
        recipe: Training,
        peers: Peers,
        device: Device,
        random: np.random.Generator,
        ties: dict[str, np.ndarray] | None = None,
    ) -> None:
        """`ties` are the weights that a board's symmetries make equal."""
        settings, shape = recipe.learner, spec.start.architecture
        self._recipe, self._peers, self._device, self._random = recipe, peers, device, random
        self._network = trainable(shape, spec.start.weights, device)
        keep_tied(self._network.trained(), ties or {})
        has_critic = settings.value_sees_opponent or spec.strategy_pool
        critic = self._network.critic(3 if spec.strategy_pool else 1, recipe.seed) if has_critic else None
        critics = dict(critic.to(device.place).named_parameters(CRITIC)) if critic else {}
        teacher = trainable(spec.teacher.architecture, spec.teacher.weights, device) if spec.teacher else None
        self._average = Average(self._network, settings.averaging) if settings.averaging else None
        magnet = self._average.network if self._average else None
        self._objective = Objective(self._network, critic, teacher, magnet, recipe)
        self._optimiser = Optimiser(
            self._network.trained(),
            peers,
            max_norm=settings.max_gradient_norm,
            matrices=self._network.filters(),
            matrix_pace=_FILTER_PACE,
            apart=critics,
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

    def returns(self, experience: Experience, progress: float) -> Update:
        """`progress`, from 0 to 1, sets the scheduled rates."""
        settings, now = self._recipe.learner, Scheduled.at(self._recipe, progress)
        seen = Experience._make(moved_to(self._device.place, experience))
        taught = np.where(experience.is_taught, experience.successor, LAST)
        if experience.teacher_memory.shape[1] and len((whole := cut_windows(taught, 1 << 30)).rows):
            experience.teacher_memory[:] = self._objective.follow_with_teacher(seen, whole).cpu().numpy()
        samples = self._objective.samples(seen, now.horizon_seconds)
        (rows,) = moved_to(self._device.place, [np.flatnonzero(experience.successor != LAST)])
        columns = torch.column_stack([seen.version.float(), samples.advantage, samples.target])[rows]
        decisions, (version, mean, *_), (_, variance, *targets) = self._moments(columns)
        if decisions and settings.kept_share < 1 and not self._objective.needs_sequences:
            chances = chances_of_keeping(samples.advantage[rows] - mean, settings.kept_share)
            samples = samples._replace(chance=torch.ones_like(samples.advantage).index_put((rows,), chances))
        value_weight = settings.value_weight / (
            max(sum(targets), _LEAST_VARIANCE) if settings.standardise_values else 1
        )
        weights = LossWeights(
            entropy=now.entropy_weight,
            kl=now.kl_weight,
            value=value_weight,
            barrier=now.barrier_weight,
            advantage_mean=mean,
            advantage_spread=variance**0.5 + 1e-6,
            horizon=now.horizon_seconds,
        )
        return Update(
            experience=experience,
            samples=samples,
            rows=rows,
            progress=progress,
            now=now,
            weights=weights,
            decisions=decisions,
            target_variance=sum(targets),
            lag=self.version - version,
        )

    def _moments(self, columns: Tensor) -> tuple[int, list[float], list[float]]:
        """The number of rows on all the workers, and each column's mean and variance over them."""
        rows, *sums = self._peers.totals(len(columns), *torch.cat([columns.sum(0), columns.square().sum(0)]).tolist())
        means, squares = np.reshape(sums, (2, -1)) / max(rows, 1)
        return int(rows), means.tolist(), np.maximum(squares - means**2, 0).tolist()

    def batches(self, update: Update) -> Iterator[Tensor | Windows | None]:
        """Every worker takes the same number of steps, so one with little experience may get None for a batch."""
        settings, experience = self._recipe.learner, update.experience
        count = max(1, round(update.decisions / settings.batch))
        for _ in range(settings.epochs if update.decisions else 0):
            if self._objective.needs_sequences:
                windows = cut_windows(experience.successor, settings.window)
                is_taught = experience.is_taught[windows.firsts]
                for part in np.array_split(self._random.permutation(len(windows.lengths)), count):
                    yield windows.take(part[np.argsort(~is_taught[part], kind="stable")]) if len(part) else None
                continue
            rows = update.rows
            if (chance := update.samples.chance) is not None:
                (uniform,) = moved_to(rows.device, [self._random.random(len(rows), np.float32)])
                rows = rows[uniform < chance[rows]]
            (order,) = moved_to(rows.device, [self._random.permutation(len(rows))])
            yield from (some if len(some) else None for some in rows[order].tensor_split(count))

    def loss(self, update: Update, batch: Tensor | Windows | None) -> Tensor | None:
        """This worker's part of the mean loss over all the workers."""
        if batch is None:
            return None
        loss, figures = self._objective.loss(update.samples, batch, update.weights)
        for name, figure in figures.items():
            update.figures[name].append(figure)
        update.rows_used += len(batch.rows) - len(batch.lengths) if isinstance(batch, Windows) else len(batch)
        return len(update.rows) / update.decisions * loss

    def step(self, update: Update, loss: Tensor | None) -> None:
        self._optimiser.step(loss, update.now.learning_rate)
        update.steps += 1

    def finish(self, update: Update) -> dict[str, float]:
        """Make the new weights the ones that act. Returns the figures to log."""
        self._optimiser.check()
        if self._average:
            self._average.follow(update.progress)
        self.agent = acting(self._network)
        if figures := {name: torch.stack(each).mean().item() for name, each in update.figures.items()}:
            figures |= {
                "explained_variance": 1 - 2 * figures["value_loss"] / (update.target_variance + 1e-8),
                "staleness": update.lag + (update.steps - 1) / 2,
                "sample_reuse": update.rows_used / len(update.rows),
            }
        return figures | {name: value for name, value in update.now._asdict().items() if value is not None}
