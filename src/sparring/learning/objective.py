"""What a learner descends: PPO, or V-trace with UPGO; TD(lambda) for values; entropy; and KL to the imitated policy."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.learning import losses, returns
from sparring.learning.batches import Batch, gather, make_batch
from sparring.learning.settings import Training
from sparring.learning.windows import Windows
from sparring.models.critic import Critic
from sparring.models.network import Network
from sparring.play.rollout import Experience

FIGURES = ("policy_loss", "value_loss", "entropy", "kl_to_teacher", "kl_to_previous", "clip_fraction", "win_loss")
_ROWS_AT_ONCE = 4096
_WIN_TRACE_SECONDS = 60.0


class Samples(NamedTuple):
    seen: Experience
    advantage: np.ndarray  # [rows], summed over the streams of reward.
    target: np.ndarray  # [rows, streams]
    win_target: np.ndarray  # [rows]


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
        device: torch.device,
    ) -> None:
        self._network, self._critic, self._teacher, self._device = network, critic, teacher, device
        self._settings, self._strategy = recipe.learner, recipe.strategy
        self._magnet = magnet if recipe.learner.magnet_weight else None
        self._heads = len(network.architecture.heads)
        self.needs_sequences = bool(network.architecture.lstm) or self._settings.rule == "vtrace"

    def samples(self, seen: Experience, horizon: float | None) -> Samples:
        """With the values as they are before the update."""
        value, rows = seen.value[:, None], np.arange(len(seen.value))
        if self._critic is not None:
            value = np.zeros_like(seen.reward)
            with torch.no_grad():
                for part in np.array_split(rows[~seen.final], 1 + len(rows) // _ROWS_AT_ONCE):
                    views = (gather(c, part, self._device) for c in (seen.observation, seen.other_view, seen.condition))
                    value[part] = self._critic(*views).cpu().numpy()
        streams = _streams(seen, rows, value, seen.successor, horizon)
        # A short trace keeps others' luck out of a decision's credit; a long one carries outcomes back sooner.
        advantage = np.sum([returns.lambda_advantages(s, self._settings.trace_seconds) for s in streams], axis=0)
        win = seen.win
        if self._network.architecture.win_head:
            steps = returns.steps_between(np.zeros_like(win), win, seen.seconds, seen.successor, None)
            win = (win + returns.lambda_advantages(steps, _WIN_TRACE_SECONDS)).clip(0, 1)
        return Samples(seen, advantage, self._targets(streams, value), win)

    def _targets(self, streams: list[returns.Steps], value: np.ndarray) -> np.ndarray:
        return value + np.stack([returns.lambda_advantages(s, self._settings.value_trace_seconds) for s in streams], 1)

    def loss(self, samples: Samples, chosen: np.ndarray | Windows, terms: Terms) -> tuple[Tensor, Tensor]:
        """The mean loss of some rows or windows, and the figures to log."""
        seen, settings, device = samples.seen, self._settings, self._device
        rows = chosen.rows if isinstance(chosen, Windows) else chosen
        batch = self._batch(seen, chosen)
        log_probabilities, own_value, _, win = self._network(batch.inputs)
        value = own_value[:, None]
        if self._critic is not None:
            value = self._critic(
                batch.inputs.observation, gather(seen.other_view, rows, device), batch.inputs.condition
            )
        # The last row of a window only lends its value.
        counts = torch.from_numpy(chosen.successor >= 0).to(device) if isinstance(chosen, Windows) else None
        log_probability = log_probabilities.gather(1, batch.chosen)
        log_ratio = log_probability - gather(seen.log_probability, rows, device)
        if counts is not None:
            log_ratio = torch.where(counts[:, None], log_ratio, 0)
        if isinstance(chosen, Windows) and settings.rule == "vtrace":
            advantage, target = self._off_policy(seen, chosen, value, log_ratio, terms.horizon)
            policy_loss = losses.policy_gradient_loss(log_probability, advantage / terms.advantage_spread)
        else:
            advantage = (gather(samples.advantage, rows, device) - terms.advantage_mean) / terms.advantage_spread
            policy_loss = losses.clipped_policy_loss(log_ratio.sum(1), advantage, settings.clip)
            target = gather(samples.target, rows, device)
        value_loss = losses.value_loss(value, target).sum(1)
        entropy = losses.entropy(log_probabilities, self._heads)
        total = policy_loss + terms.value_weight * value_loss - terms.entropy_weight * entropy
        win_loss = torch.zeros_like(total)
        if win is not None:
            win_loss = losses.win_loss(win, gather(samples.win_target, rows, device))
            total = total + win_loss
        if terms.barrier_weight:
            total = total + terms.barrier_weight * losses.barrier(log_probabilities, batch.inputs.mask)
        if self._critic is not None:  # The agent keeps a value of its own, which sees only what it sees.
            total = total + terms.value_weight * losses.value_loss(own_value, target[:, 0])
        loss, divergence = _mean(total, counts), torch.zeros((), device=device)
        if self._teacher is not None:
            penalty, divergence = self._straying(batch, log_probabilities, gather(seen.seconds, rows, device), terms)
            loss, divergence = loss + _mean(penalty, counts), _mean(divergence, counts)
        if self._magnet is not None:
            with torch.no_grad():
                usual = self._magnet(batch.inputs).log_probabilities
            loss = loss + settings.magnet_weight * _mean(
                losses.divergence_to(usual, log_probabilities, self._heads), counts
            )
        with torch.no_grad():
            change = log_ratio.sum(1).expm1()
            drift, clipped = change - log_ratio.sum(1), (change.abs() > settings.clip).float()
            means = [_mean(figure, counts) for figure in (policy_loss, value_loss, entropy, drift, clipped, win_loss)]
            return loss, torch.stack([*means[:3], divergence, *means[3:]])

    def _batch(self, seen: Experience, chosen: np.ndarray | Windows) -> Batch:
        architecture, columns = self._network.architecture, (seen.observation, seen.mask, seen.action, seen.condition)
        if not isinstance(chosen, Windows):
            return make_batch(architecture, columns, chosen, self._device)
        inputs, places = make_batch(architecture, columns, chosen.rows, self._device)
        memory, lengths = gather(seen.memory, chosen.firsts, self._device), torch.from_numpy(chosen.lengths)
        return Batch(inputs._replace(memory=memory, lengths=lengths.to(self._device)), places)

    def _off_policy(
        self, seen: Experience, windows: Windows, value: Tensor, log_ratio: Tensor, horizon: float | None
    ) -> tuple[Tensor, Tensor]:
        """Advantages [N, heads] and targets [N, streams], from the present values and policy."""
        settings = self._settings
        estimate = value.detach().cpu().numpy() * ~seen.final[windows.rows, None]
        streams = _streams(seen, windows.rows, estimate, windows.successor, horizon)
        advantage = [
            sum(returns.vtrace_advantages(steps, head, settings.trace_seconds) for steps in streams)
            + settings.upgo_weight * returns.upgo_advantages(streams[0], head)  # Never for the pseudo-rewards.
            for head in log_ratio.detach().cpu().numpy().T
        ]
        arrays = np.stack(advantage, axis=1), self._targets(streams, estimate)
        return torch.from_numpy(arrays[0]).to(self._device), torch.from_numpy(arrays[1]).to(self._device)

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
    seen: Experience, rows: np.ndarray, value: np.ndarray, later: np.ndarray, horizon: float | None
) -> list[returns.Steps]:
    return [
        returns.steps_between(reward, estimate, seen.seconds[rows], later, horizon)
        for reward, estimate in zip(seen.reward[rows].T, value.T, strict=True)
    ]


def _mean(values: Tensor, counts: Tensor | None) -> Tensor:
    return values.mean() if counts is None else values[counts[: len(values)]].mean()
