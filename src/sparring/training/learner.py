"""One learner of the league: its network, its matches in progress, and PPO."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.agents.network import Network
from sparring.agents.policy import Policy
from sparring.games.protocol import Game
from sparring.learning import losses
from sparring.learning.returns import advantages
from sparring.learning.rewards import reward_so_far, reward_weights
from sparring.play.rollout import LAST, Actor, Outcome, Rollout
from sparring.play.table import Player
from sparring.training.descent import Descent, gather
from sparring.training.recipe import Recipe
from sparring.training.workers import Workers

_FIGURES = ("policy_loss", "value_loss", "entropy", "kl_to_teacher", "kl_to_previous", "clip_fraction")


class Update(NamedTuple):
    steps: int
    game_seconds: float
    outcomes: list[Outcome]
    figures: dict[str, float]


class _Samples(NamedTuple):
    observation: np.ndarray
    mask: np.ndarray
    action: np.ndarray
    log_probability: np.ndarray
    advantage: np.ndarray
    target: np.ndarray


class Learner:
    def __init__(
        self,
        name: str,
        network: Network,
        teacher: Network | None,
        game: Game,
        recipe: Recipe,
        workers: Workers,
        random: np.random.Generator,
    ) -> None:
        self.name, self._network, self._teacher = name, network, teacher
        self._ppo, self._workers, self._random = recipe.ppo, workers, random
        self._reward_weights = reward_weights(game.spec.events, recipe.reward.weights, zero_sum=recipe.reward.zero_sum)
        self.descent = Descent(list(network.parameters()), workers, max_norm=recipe.ppo.max_gradient_norm)
        places, decisions = (-(-total // workers.count) for total in (recipe.rollout.matches, recipe.rollout.decisions))
        self._actors = [
            Actor(game, places, decisions, recipe.rollout.cutoff_seconds, child)
            for child in random.spawn(workers.count)
        ]
        self.agent = network.frozen()

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.descent.restore(state)
        self.agent = self._network.frozen()

    def improve(self, odds: dict[str, float], policy_of: Callable[[str], Policy], progress: float) -> Update:
        """Play one rollout and learn from it. `progress`, from 0 to 1, sets the scheduled rates."""

        def roll(actor: Actor) -> tuple[Rollout, _Samples, np.ndarray]:
            rollout = actor.roll(Player(self.name, self.agent), odds, policy_of)
            return rollout, self._samples(rollout), np.flatnonzero(rollout.experience.successor != LAST)

        rollouts, samples, usable = zip(*self._workers.map(roll, self._actors), strict=True)
        steps = sum(map(len, usable))
        figures = self._learn(list(samples), list(usable), progress) if all(map(len, usable)) else {}
        self.agent = self._network.frozen()
        outcomes = [outcome for rollout in rollouts for outcome in rollout.outcomes]
        return Update(steps, sum(rollout.game_seconds for rollout in rollouts), outcomes, figures)

    def _samples(self, rollout: Rollout) -> _Samples:
        seen = rollout.experience
        estimate = functools.partial(
            advantages,
            reward_so_far(seen.tally, self._reward_weights),
            seen.value,
            seen.seconds,
            seen.successor,
            horizon_seconds=self._ppo.horizon_seconds,
        )
        # A short trace keeps other units' luck out of a decision's credit; a long one carries outcomes back sooner.
        advantage = estimate(trace_seconds=self._ppo.trace_seconds)
        target = estimate(trace_seconds=self._ppo.value_trace_seconds) + seen.value
        return _Samples(seen.observation, seen.mask, seen.action, seen.log_probability, advantage, target)

    def _learn(self, samples: list[_Samples], usable: list[np.ndarray], progress: float) -> dict[str, float]:
        ppo = self._ppo
        advantage = np.concatenate([part.advantage[rows] for part, rows in zip(samples, usable, strict=True)])
        target = np.concatenate([part.target[rows] for part, rows in zip(samples, usable, strict=True)])
        for part in samples:
            part.advantage[:] = (part.advantage - advantage.mean()) / (advantage.std() + 1e-6)
        if self._workers.shards == 1 < len(samples):
            picked = [[column[rows] for column in part] for part, rows in zip(samples, usable, strict=True)]
            samples, usable = [_Samples(*map(np.concatenate, zip(*picked, strict=True)))], [np.arange(len(target))]
        count = min(max(1, round(len(target) / ppo.batch)), *map(len, usable))
        rate = _between(ppo.learning_rate, ppo.final_learning_rate, progress)
        figures = []
        for _ in range(ppo.epochs):
            batches = [np.array_split(self._random.permutation(rows), count) for rows in usable]
            for shards in zip(*batches, strict=True):
                loss_of = functools.partial(self._loss, samples, shards, progress)
                figures.append(self.descent.step(loss_of, len(shards), rate))
        means = dict(zip(_FIGURES, torch.stack(figures).mean(0).tolist(), strict=True))
        return means | {"explained_variance": 1 - 2 * means["value_loss"] / (float(target.var()) + 1e-8)}

    def _loss(
        self, samples: list[_Samples], shards: tuple[np.ndarray, ...], progress: float, shard: int
    ) -> tuple[Tensor, Tensor]:
        ppo = self._ppo
        observation, mask, action, before, advantage, target = gather(
            samples[shard], shards[shard], self._workers.device
        )
        log_probabilities, value = self._network(observation, mask)
        log_ratio = losses.chosen(log_probabilities, action) - before
        policy_loss = losses.clipped_policy_loss(log_ratio, advantage, ppo.clip).mean()
        value_loss = losses.value_loss(value, target).mean()
        entropy = losses.entropy(log_probabilities).mean()
        divergence = torch.zeros_like(entropy)
        if self._teacher is not None:
            # Rows are shuffled, so the first few give an unbiased estimate for a fraction of the teacher's cost.
            some = slice(math.ceil(ppo.kl_sample * len(action)))
            with torch.no_grad():
                taught, _ = self._teacher(observation[some], mask[some])
            divergence = losses.divergence_from(taught, log_probabilities[some]).mean()
        loss = (
            policy_loss
            + ppo.value_weight * value_loss
            - _between(ppo.entropy_weight, ppo.final_entropy_weight, progress) * entropy
            + _between(ppo.kl_weight, ppo.final_kl_weight, progress) * divergence
        )
        with torch.no_grad():
            change = log_ratio.expm1()
            drift, clipped = (change - log_ratio).mean(), (change.abs() > ppo.clip).float().mean()
            return loss, torch.stack([policy_loss, value_loss, entropy, divergence, drift, clipped])


def _between(first: float, last: float, progress: float) -> float:
    return first + (last - first) * min(progress, 1.0)
