"""What a learner descends: PPO, or V-trace with UPGO; TD(lambda) for values; entropy; and KL to the imitated policy."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from sparring.learning import losses, returns
from sparring.learning.batches import ROWS_AT_ONCE, Batch, Windows, gather, make_batch, moved_to
from sparring.learning.settings import Training
from sparring.models.protocol import Model, Policies
from sparring.play.experience import Experience

_WIN_TRACE_SECONDS = 60.0


class Samples(NamedTuple):
    seen: Experience  # Its columns are tensors, on the network's device.
    advantage: Tensor  # [rows], summed over the streams of reward.
    target: Tensor  # [rows, streams]
    win_target: Tensor  # [rows]
    chance: Tensor | None = None  # [rows]: of being in an epoch's batches, if not all are.


class LossWeights(NamedTuple):
    """What holds for all the batches of one update."""

    entropy: float = 0.0
    kl: float = 0.0
    value: float = 1.0
    barrier: float = 0.0
    advantage_mean: float = 0.0
    advantage_spread: float = 1.0
    horizon: float | None = None


class Objective:
    def __init__(
        self, model: Model, critic: nn.Module | None, teacher: Model | None, magnet: Model | None, recipe: Training
    ) -> None:
        self._model, self._critic, self._teacher = model, critic, teacher
        self._settings, self._strategy = recipe.learner, recipe.strategy
        self._magnet = magnet if recipe.learner.magnet_weight else None
        self.needs_sequences = bool(model.architecture.core) or self._settings.rule == "vtrace"

    @torch.no_grad()
    def samples(self, seen: Experience, horizon: float | None) -> Samples:
        """With the values as they are before the update."""
        value = self._values(seen) * ~seen.final[:, None]
        streams = _streams(seen.reward, value, seen.seconds, seen.successor, horizon)
        # A short trace keeps other players' noise out of a decision's credit; a long one carries outcomes back sooner.
        advantage = torch.stack([returns.lambda_advantages(s, self._settings.trace_seconds) for s in streams]).sum(0)
        win = seen.win
        if self._model.architecture.win_head:
            steps = returns.steps_between(torch.zeros_like(win), win, seen.seconds, seen.successor, None)
            win = (win + returns.lambda_advantages(steps, _WIN_TRACE_SECONDS)).clamp(0, 1)
        ahead = [returns.lambda_advantages(steps, self._settings.value_trace_seconds) for steps in streams]
        return Samples(seen, advantage, value + torch.stack(ahead, 1), win)

    def _values(self, seen: Experience) -> Tensor:
        if self._critic is None:
            return nn.functional.pad(seen.value[:, None], (0, seen.reward.shape[1] - 1))
        if seen.features.shape[1]:
            return self._critic(seen.value, seen.features, seen.other_view, seen.condition)
        values = []
        for rows in torch.arange(len(seen.value), device=seen.value.device).split(ROWS_AT_ONCE):
            inputs, action = self._rows(seen, rows)
            out = self._model.evaluate(inputs._replace(memory=gather(seen.memory, rows)), action)
            values.append(self._critic(out.value, out.features, gather(seen.other_view, rows), inputs.condition))
        return torch.cat(values)

    def follow_with_teacher(self, seen: Experience, sequences: Windows) -> Tensor:
        """The memory that the teacher would have had before each row of each seat's decisions."""
        assert self._teacher is not None
        rows, firsts = moved_to(seen.mask.device, (sequences.rows, sequences.firsts))
        inputs = [self._rows(seen, some).inputs for some in rows.split(ROWS_AT_ONCE)]
        seen.teacher_memory[rows] = self._teacher.memories(
            inputs, sequences.lengths, gather(seen.teacher_memory, firsts)
        )
        return seen.teacher_memory

    def loss(
        self, samples: Samples, chosen: Tensor | Windows, weights: LossWeights
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The mean loss of some rows or windows, and the figures to log: the mean of each term, and two more."""
        seen, settings = samples.seen, self._settings
        batch, rows, later, firsts = self._batch(seen, chosen)
        out = self._model.evaluate(*batch)
        value = out.value[:, None]
        if self._critic is not None:
            value = self._critic(out.value, out.features, gather(seen.other_view, rows), batch.inputs.condition)
        counts = None if samples.chance is None else 1 / gather(samples.chance, rows)  # How much each row counts.
        log_ratio = out.log_probability - gather(seen.log_probability, rows)
        if later is not None:  # The last row of a window only lends its value.
            counts, log_ratio = (later >= 0).float(), torch.where(later[:, None] >= 0, log_ratio, 0)
        if later is not None and counts is not None and settings.rule == "vtrace":
            advantage = self._off_policy(seen, rows, later, value, log_ratio, weights.horizon)
            advantage = (advantage - counts @ advantage / counts.sum()) / weights.advantage_spread
            advantage = advantage * losses.may_move(log_ratio, advantage, settings.clip)
            policy_loss = losses.policy_gradient_loss(out.log_probability, advantage)
        else:
            advantage = (gather(samples.advantage, rows) - weights.advantage_mean) / weights.advantage_spread
            policy_loss = losses.clipped_policy_loss(log_ratio.sum(1), advantage, settings.clip)
        # The targets stay as they were before the update. Ones that followed the values would feed on their errors.
        target = gather(samples.target, rows)

        # Each term has a name, a weight, and a number for each row.
        terms: dict[str, tuple[float | Tensor, Tensor]] = {
            "policy_loss": (1.0, policy_loss),
            "value_loss": (weights.value, losses.value_loss(value, target).sum(1)),
            "entropy": (-weights.entropy, losses.entropy(out.policies)),
        }
        if out.win is not None:
            terms["win_loss"] = 1.0, losses.win_loss(out.win, gather(samples.win_target, rows))
        if weights.barrier:
            terms["barrier"] = weights.barrier, losses.barrier(out.policies)
        if self._critic is not None:  # The agent keeps a value of its own, which sees only what it sees.
            terms["own_value_loss"] = weights.value, losses.value_loss(out.value, target[:, 0])
        if self._magnet is not None:
            terms["kl_to_average"] = (
                settings.magnet_weight,
                losses.divergence(out.policies, _policies(self._magnet, batch)),
            )
        if self._teacher is not None and (some := self._taught(seen, batch, firsts)):
            divergence = losses.divergence(_policies(self._teacher, some), out.policies.first(len(some.action)))
            terms["kl_to_teacher"] = self._kl_weight(some, gather(seen.seconds, rows), weights.kl), divergence
        loss = torch.stack([_mean(weight * term, counts) for weight, term in terms.values()]).sum()

        with torch.no_grad():
            change = log_ratio.sum(1).expm1()
            figures = {
                "kl_to_previous": change - log_ratio.sum(1),
                "clip_fraction": (change.abs() > settings.clip).float(),
            }
            figures |= {name: term for name, (_, term) in terms.items()}
            return loss, {name: _mean(figure, counts) for name, figure in figures.items()}

    def _taught(self, seen: Experience, batch: Batch, firsts: Tensor | None) -> Batch | None:
        """A sample spares the teacher work: the first of shuffled rows, or the taught windows, which come first."""
        if firsts is None:
            return batch.head(math.ceil(self._settings.kl_sample * len(batch.action)), None)
        count = int(gather(seen.is_taught, firsts).sum())
        return batch.head(count, gather(seen.teacher_memory, firsts[:count])) if count else None

    def _rows(self, seen: Experience, rows: Tensor) -> Batch:
        return make_batch(self._model.architecture, (seen.observation, seen.mask, seen.action, seen.condition), rows)

    def _batch(self, seen: Experience, chosen: Tensor | Windows) -> tuple[Batch, Tensor, Tensor | None, Tensor | None]:
        """Also its rows; and in windows, each row's successor among them and each window's first row."""
        if not isinstance(chosen, Windows):
            return self._rows(seen, chosen), chosen, None, None
        rows, lengths, firsts, later = moved_to(seen.mask.device, (*chosen, chosen.firsts, chosen.successor))
        inputs, action = self._rows(seen, rows)
        return Batch(inputs._replace(memory=gather(seen.memory, firsts), lengths=lengths), action), rows, later, firsts

    @torch.no_grad()
    def _off_policy(
        self, seen: Experience, rows: Tensor, later: Tensor, value: Tensor, log_ratio: Tensor, horizon: float | None
    ) -> Tensor:
        """Advantages [N, heads], from the present values and policy."""
        settings, estimate = self._settings, value * ~seen.final[rows, None]
        streams = _streams(seen.reward[rows], estimate, seen.seconds[rows], later, horizon)
        advantage = [
            torch.stack([returns.vtrace_advantages(steps, head, settings.trace_seconds) for steps in streams]).sum(0)
            + settings.upgo_weight * returns.upgo_advantages(streams[0], head)  # Never for the pseudo-rewards.
            for head in log_ratio.T
        ]
        return torch.stack(advantage, 1)

    def _kl_weight(self, some: Batch, seconds: Tensor, usual: float) -> Tensor:
        assert some.inputs.condition is not None
        z = some.inputs.condition[:, : self._model.architecture.strategy_size]
        is_early = losses.is_early_in_a_strategy(seconds[: len(z)], z, self._strategy.early_seconds)
        return usual + self._strategy.early_kl_weight * is_early


@torch.no_grad()
def _policies(model: Model, batch: Batch) -> Policies:
    return model.evaluate(*batch).policies


def _streams(
    reward: Tensor, value: Tensor, seconds: Tensor, later: Tensor, horizon: float | None
) -> list[returns.Steps]:
    return [returns.steps_between(*pair, seconds, later, horizon) for pair in zip(reward.T, value.T, strict=True)]


def _mean(values: Tensor, counts: Tensor | None) -> Tensor:
    """`values` may be of only the first rows."""
    return values.mean() if counts is None else values.dot(counts[: len(values)]) / counts[: len(values)].sum()
