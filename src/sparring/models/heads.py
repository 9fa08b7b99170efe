"""Heads: from features to an action, one part after another (Vinyals et al. 2019, Methods, architecture)."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from sparring.agents.architecture import Architecture
from sparring.core.heads import Head
from sparring.core.parts import ActionPart, Cell, Pointer, Real
from sparring.models.protocol import Chooser, Inputs, Policies, masked_log_softmax

_LEAST_LOG_DEVIATION, _FIRST_DEVIATION_LOGIT = -5.0, 2.0  # From 0.007 to 1, starting at 0.55.
_LARGEST_LOGIT = 30.0


class Decided(NamedTuple):
    policies: Policies
    action: Tensor
    log_probability: Tensor


def decide_at_once(
    logits: Tensor, inputs: Inputs, heads: Sequence[int], chooser: Chooser, temperature: float | Tensor
) -> Decided:
    """For heads that are drawn independently. The logits are shaped like the mask."""
    if len(heads) == 1:
        log_probabilities = masked_log_softmax(logits, inputs.mask, temperature)
        chosen = chooser.option(0, log_probabilities, inputs.options)
        action = chosen if inputs.options is None else inputs.options.gather(1, chosen)
        return Decided(Policies(log_probabilities, inputs.mask), action.float(), log_probabilities.gather(1, chosen))
    pairs = zip(logits.split(list(heads), dim=1), inputs.mask.split(list(heads), dim=1), strict=True)
    parts = [masked_log_softmax(*pair, temperature) for pair in pairs]
    choices = [chooser.option(head, part) for head, part in enumerate(parts)]
    log_probability = torch.cat([part.gather(1, chosen) for part, chosen in zip(parts, choices, strict=True)], 1)
    return Decided(
        Policies(torch.cat(parts, 1), inputs.mask, len(heads)), torch.cat(choices, 1).float(), log_probability
    )


class NestedChoice(nn.Module):
    """One choice made as smaller ones in turn. All are worked out at once, so each option has a probability."""

    groups: Tensor
    on_path: Tensor

    def __init__(self, paths: Sequence[tuple[str, ...]], width: int) -> None:
        super().__init__()
        forks = sorted({path[:depth] for path in paths for depth in range(1, len(path) + 1)})
        self.score = nn.Linear(width, len(forks))
        # A node is an option or a fork. Those with one parent compete.
        parents = [*paths, *(fork[:-1] for fork in forks)]
        groups = [[parent == group for group in [(), *forks]] for parent in parents]
        under = [[path[: len(fork)] == fork for path in paths] for fork in forks]
        self.register_buffer("groups", torch.tensor(groups, dtype=torch.float32, device="cpu"), persistent=False)
        self.register_buffer("on_path", torch.tensor(under, dtype=torch.float32, device="cpu"), persistent=False)

    def forward(self, features: Tensor, logits: Tensor, mask: Tensor) -> Tensor:
        """The log-probabilities of the legal options, given the logits of their last steps."""
        legal, options = mask.float(), logits.shape[1]
        legal = torch.cat([legal, (legal @ self.on_path.T).clamp(max=1)], 1)
        nodes = torch.cat([logits, self.score(features)], 1).clamp(-_LARGEST_LOGIT, _LARGEST_LOGIT)
        steps = nodes - ((nodes.exp() * legal) @ self.groups + 1e-20).log() @ self.groups.T
        return torch.addmm(steps[:, :options], steps[:, options:], self.on_path)


class _Options(nn.Module):
    def __init__(self, width: int, size: int, is_embedded: bool) -> None:
        super().__init__()
        self.score = nn.Linear(width, size)
        self.embed = nn.Embedding(size, width) if is_embedded else None

    def forward(self, state: Tensor, items: Tensor | None) -> Tensor:
        return self.score(state)

    def embedded(self, chosen: Tensor, items: Tensor | None) -> Tensor:
        assert self.embed is not None
        return self.embed(chosen[:, 0])


class _Pointing(nn.Module):
    """Scores cells, entities or candidates by their embeddings, and by how those match a query."""

    def __init__(self, part: Pointer | Cell, width: int, item_width: int, is_embedded: bool) -> None:
        super().__init__()
        self._planes, self._planes_first = (part.planes, part.planes_first) if isinstance(part, Cell) else (1, False)
        self.score, self.query = nn.Linear(item_width, self._planes), nn.Linear(width, item_width, bias=False)
        self.score_extra = nn.Linear(width, part.extra) if part.extra else None
        if is_embedded:
            self.embed, self.embed_item = nn.Embedding(self._planes + part.extra, width), nn.Linear(item_width, width)

    def forward(self, state: Tensor, items: Tensor) -> Tensor:
        query = self.query(state) / math.sqrt(items.shape[2])
        if self._planes == 1:
            logits = (items * (query + self.score.weight)[:, None]).sum(2) + self.score.bias
        else:
            scores = self.score(items) + (items * query[:, None]).sum(2, keepdim=True)
            logits = (scores.transpose(1, 2) if self._planes_first else scores).flatten(1)
        return logits if self.score_extra is None else torch.cat([logits, self.score_extra(state)], 1)

    def embedded(self, chosen: Tensor, items: Tensor) -> Tensor:
        count, option = items.shape[1], chosen[:, 0]
        is_item = option < count * self._planes
        item, plane = (
            (option % count, option // count) if self._planes_first else (option // self._planes, option % self._planes)
        )
        picked = items.gather(1, item.clamp(max=count - 1)[:, None, None].expand(-1, 1, items.shape[2]))[:, 0]
        kind = torch.where(is_item, plane, option - (count - 1) * self._planes)
        return self.embed(kind) + self.embed_item(picked * is_item[:, None])


class _Number(nn.Module):
    def __init__(self, width: int, is_embedded: bool) -> None:
        super().__init__()
        self.score = nn.Linear(width, 2)
        self.embed = nn.Linear(1, width) if is_embedded else None

    def forward(self, state: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the log deviation. The mean can pass the bounds a little, so that they can be played surely."""
        mean, spread = self.score(state).split(1, dim=1)
        return 1.2 * mean.tanh(), _LEAST_LOG_DEVIATION * (-spread - _FIRST_DEVIATION_LOGIT).sigmoid()


class OrderedHeads(nn.Module):
    def __init__(self, architecture: Architecture, item_widths: Mapping[str, int]) -> None:
        """`item_widths` is of the embeddings of each observed part that an encoder reads."""
        super().__init__()
        self._parts, self._heads, width = architecture.action, architecture.layout.heads, architecture.hidden[-1]
        embedded = (len(self._heads) - 1) * architecture.in_order

        def module_for(number: int, part: ActionPart) -> nn.Module:
            if isinstance(part, Real):
                return _Number(width, number < embedded)
            if isinstance(part, Pointer | Cell) and part.into in item_widths:
                return _Pointing(part, width, item_widths[part.into], number < embedded)
            return _Options(width, self._heads[number].size, number < embedded)

        self.parts = nn.ModuleList(module_for(number, part) for number, part in enumerate(self._parts))
        self.mix = nn.ModuleList(nn.Linear(width, width) for _ in range(embedded))

    def forward(
        self, state: Tensor, items: Mapping[str, Tensor], mask: Tensor, chooser: Chooser, temperature: float | Tensor
    ) -> Decided:
        chosen: list[Tensor] = []
        options, masks, normals, log_probability = [state[:, :0]], [mask[:, :0]], [], []
        for number, (part, head, module) in enumerate(zip(self._parts, self._heads, self.parts, strict=True)):
            own = items.get(getattr(part, "into", ""))
            if isinstance(module, _Number):
                centre, reach = sum(head.bounds) / 2, (head.bounds[1] - head.bounds[0]) / 2
                mean, log_deviation = module(state)
                deviation = log_deviation.exp() * temperature**0.5
                chosen.append(chooser.number(number, centre + reach * mean, reach * deviation))
                unit = (chosen[-1] - centre) / reach
                log_probability.append(-((unit - mean) / deviation).square() / 2 - (deviation * math.tau**0.5).log())
                normals.append((mean, log_deviation))
                embedding = None if module.embed is None else module.embed(unit.clamp(-1, 1))
            else:
                masks.append(self._legal(head, mask, chosen))
                options.append(masked_log_softmax(module(state, own), masks[-1], temperature))
                chosen.append(chooser.option(number, options[-1]))
                log_probability.append(options[-1].gather(1, chosen[-1]))
                embedding = module.embedded(chosen[-1], own) if number < len(self.mix) else None  # type: ignore[operator]
            if embedding is not None:
                state = state + (self.mix[number](state) + embedding).relu()
        mean, log_deviation = (
            (torch.cat(column, 1) for column in zip(*normals, strict=True)) if normals else (None, None)
        )
        policies = Policies(_joined(options), _joined(masks), len(options) - 1, mean, log_deviation)
        return Decided(policies, torch.cat([part.float() for part in chosen], 1), torch.cat(log_probability, 1))

    def _legal(self, head: Head, mask: Tensor, chosen: list[Tensor]) -> Tensor:
        if not head.masked_by:
            return mask[:, head.columns]
        block = chosen[head.masked_by[0]]
        for other in head.masked_by[1:]:
            block = block * self._heads[other].size + chosen[other]
        return mask[:, head.columns].gather(1, block * head.size + torch.arange(head.size, device=mask.device))


def _joined(parts: list[Tensor]) -> Tensor:
    """The first has no columns, and stands for the whole if there is no other."""
    return parts[-1] if len(parts) <= 2 else torch.cat(parts[1:], 1)
