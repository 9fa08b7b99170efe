"""What a learner descends: PPO, or V-trace with UPGO; TD(lambda) for values; entropy; and KL to the imitated policy."""

from typing import NamedTuple

import torch
from torch import Tensor

from sparring.learning import losses, returns
from sparring.learning.batches import Batch, gather, make_batch, moved_to
from sparring.learning.settings import Training
from sparring.learning.windows import Windows
from sparring.models.critic import Critic
from sparring.models.network import Network
from sparring.play.rollout import Experience

FIGURES = ("policy_loss", "value_loss", "entropy", "kl_to_teacher", "kl_to_previous", "clip_fraction", "win_loss")
_ROWS_AT_ONCE = 4096
_WIN_TRACE_SECONDS = 60.0


class Samples(NamedTuple):
    seen: Experience  # Its columns are tensors, on the network's device.
    advantage: Tensor  # [rows], summed over the streams of reward.
    target: Tensor  # [rows, streams]
    win_target: Tensor  # [rows]
    chance: Tensor | None = None  # [rows]: of being in an epoch's batches, if not all are.


class Terms(NamedTuple):
    """What holds for all the batches of one update."""

    entropy_weight: float
    kl_weight: float
    advantage_mean: float
    advantage_spread: float
    value_weight: float
    horizon: float | None
    barrier_weight: float = 0.0


class Objective:
    def __init__(
        self,
        network: Network,
        critic: Critic | None,
        teacher: Network | None,
        magnet: Network | None,
        recipe: Training,
    ) -> None:
        self._network, self._critic, self._teacher = network, critic, teacher
        self._settings, self._strategy = recipe.learner, recipe.strategy
        self._magnet = magnet if recipe.learner.magnet_weight else None
        self._heads = len(network.architecture.heads)
        self.needs_sequences = bool(network.architecture.lstm) or self._settings.rule == "vtrace"

    @torch.no_grad()
    def samples(self, seen: Experience, horizon: float | None) -> Samples:
        """With the values as they are before the update."""
        value = seen.value[:, None]
        if self._critic is not None:
            views = (column.split(_ROWS_AT_ONCE) for column in (seen.observation, seen.other_view, seen.condition))
            value = torch.cat(list(map(self._critic, *views))) * ~seen.final[:, None]
        streams = _streams(seen.reward, value, seen.seconds, seen.successor, horizon)
        # A short trace keeps others' luck out of a decision's credit; a long one carries outcomes back sooner.
        advantage = torch.stack([returns.lambda_advantages(s, self._settings.trace_seconds) for s in streams]).sum(0)
        win = seen.win
        if self._network.architecture.win_head:
            steps = returns.steps_between(torch.zeros_like(win), win, seen.seconds, seen.successor, None)
            win = (win + returns.lambda_advantages(steps, _WIN_TRACE_SECONDS)).clamp(0, 1)
        return Samples(seen, advantage, self._targets(streams, value), win)

    def _targets(self, streams: list[returns.Steps], value: Tensor) -> Tensor:
        trace = self._settings.value_trace_seconds
        return value + torch.stack([returns.lambda_advantages(steps, trace) for steps in streams], 1)

    def loss(self, samples: Samples, chosen: Tensor | Windows, terms: Terms) -> tuple[Tensor, Tensor]:
        """The mean loss of some rows or windows, and the figures to log."""
        seen, settings = samples.seen, self._settings
        batch, rows, later = self._batch(seen, chosen)
        log_probabilities, own_value, _, win = self._network(batch.inputs)
        value = own_value[:, None]
        if self._critic is not None:
            value = self._critic(batch.inputs.observation, gather(seen.other_view, rows), batch.inputs.condition)
        weights = None if samples.chance is None else 1 / gather(samples.chance, rows)
        log_probability = log_probabilities.gather(1, batch.chosen)
        log_ratio = log_probability - gather(seen.log_probability, rows)
        if later is not None:  # The last row of a window only lends its value.
            weights, log_ratio = (later >= 0).float(), torch.where(later[:, None] >= 0, log_ratio, 0)
        if later is not None and settings.rule == "vtrace":
            advantage, target = self._off_policy(seen, rows, later, value, log_ratio, terms.horizon)
            policy_loss = losses.policy_gradient_loss(log_probability, advantage / terms.advantage_spread)
        else:
            advantage = (gather(samples.advantage, rows) - terms.advantage_mean) / terms.advantage_spread
            policy_loss = losses.clipped_policy_loss(log_ratio.sum(1), advantage, settings.clip)
            target = gather(samples.target, rows)
        value_loss = losses.value_loss(value, target).sum(1)
        entropy = losses.entropy(log_probabilities, self._heads)
        total = policy_loss + terms.value_weight * value_loss - terms.entropy_weight * entropy
        win_loss = torch.zeros_like(total)
        if win is not None:
            win_loss = losses.win_loss(win, gather(samples.win_target, rows))
            total = total + win_loss
        if terms.barrier_weight:
            total = total + terms.barrier_weight * losses.barrier(log_probabilities, batch.inputs.mask)
        if self._critic is not None:  # The agent keeps a value of its own, which sees only what it sees.
            total = total + terms.value_weight * losses.value_loss(own_value, target[:, 0])
        loss, divergence = _mean(total, weights), total.new_zeros(())
        if self._teacher is not None:
            penalty, divergence = self._straying(batch, log_probabilities, gather(seen.seconds, rows), terms)
            loss, divergence = loss + _mean(penalty, weights), _mean(divergence, weights)
        if self._magnet is not None:
            with torch.no_grad():
                usual = self._magnet(batch.inputs).log_probabilities
            loss = loss + settings.magnet_weight * _mean(
                losses.divergence_to(usual, log_probabilities, self._heads), weights
            )
        with torch.no_grad():
            change = log_ratio.sum(1).expm1()
            drift, clipped = change - log_ratio.sum(1), (change.abs() > settings.clip).float()
            means = [_mean(figure, weights) for figure in (policy_loss, value_loss, entropy, drift, clipped, win_loss)]
            return loss, torch.stack([*means[:3], divergence, *means[3:]])

    def _batch(self, seen: Experience, chosen: Tensor | Windows) -> tuple[Batch, Tensor, Tensor | None]:
        """Also its rows, and in windows each one's successor among them."""
        architecture, columns = self._network.architecture, (seen.observation, seen.mask, seen.action, seen.condition)
        if not isinstance(chosen, Windows):
            return make_batch(architecture, columns, chosen), chosen, None
        rows, lengths, firsts, later = moved_to(seen.mask.device, (*chosen, chosen.firsts, chosen.successor))
        inputs, places = make_batch(architecture, columns, rows)
        return Batch(inputs._replace(memory=gather(seen.memory, firsts), lengths=lengths), places), rows, later

    @torch.no_grad()
    def _off_policy(
        self, seen: Experience, rows: Tensor, later: Tensor, value: Tensor, log_ratio: Tensor, horizon: float | None
    ) -> tuple[Tensor, Tensor]:
        """Advantages [N, heads] and targets [N, streams], from the present values and policy."""
        settings, estimate = self._settings, value * ~seen.final[rows, None]
        streams = _streams(seen.reward[rows], estimate, seen.seconds[rows], later, horizon)
        advantage = [
            torch.stack([returns.vtrace_advantages(steps, head, settings.trace_seconds) for steps in streams]).sum(0)
            + settings.upgo_weight * returns.upgo_advantages(streams[0], head)  # Never for the pseudo-rewards.
            for head in log_ratio.T
        ]
        return torch.stack(advantage, 1), self._targets(streams, estimate)

    def _straying(
        self, batch: Batch, log_probabilities: Tensor, seconds: Tensor, terms: Terms
    ) -> tuple[Tensor, Tensor]:
        """Weighted and plain KL. The batch is shuffled, so its start is a fair sample that spares the teacher work."""
        assert self._teacher is not None
        some = batch.head(self._settings.kl_sample)
        with torch.no_grad():
            taught = self._teacher(some).log_probabilities
        divergence = losses.divergence_from(taught, log_probabilities[: len(taught)], self._heads)
        assert some.condition is not None
        z = some.condition[:, : self._network.architecture.strategy_size]
        early = losses.is_early_in_a_strategy(seconds[: len(taught)], z, self._strategy.early_seconds)
        return (terms.kl_weight + self._strategy.early_kl_weight * early) * divergence, divergence


def _streams(
    reward: Tensor, value: Tensor, seconds: Tensor, later: Tensor, horizon: float | None
) -> list[returns.Steps]:
    return [returns.steps_between(*pair, seconds, later, horizon) for pair in zip(reward.T, value.T, strict=True)]


def _mean(values: Tensor, weights: Tensor | None) -> Tensor:
    if weights is None:
        return values.mean()
    return values.dot(weights[: len(values)]) / weights[: len(values)].sum()
