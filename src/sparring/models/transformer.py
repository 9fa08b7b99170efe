"""Attention over entities, scatter connections and a pointer (Vinyals et al. 2019, Methods, architecture)."""

from typing import NamedTuple

from torch import Tensor, nn

from sparring.agents.architecture import EntityParts
from sparring.models.scatter import CHANNELS, convolve_scattered

_ATTENTION_HEADS = 2


class _Attention(nn.Module):
    """One layer of self-attention.

    `nn.TransformerEncoderLayer` adds normalisation and a feed-forward block, which stored agents do not have and which
    make a layer half as slow again on a CPU.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)

    def forward(self, embedding: Tensor, present: Tensor) -> Tensor:
        query, key, value = self.project(embedding).unflatten(2, (3, _ATTENTION_HEADS, -1)).permute(2, 0, 3, 1, 4)
        # Finite, so that a view with no entities at all gives numbers.
        absent = ((present - 1) * 1e4).mT[:, None]
        attended = nn.functional.scaled_dot_product_attention(query, key, value, absent)
        return self.mix(attended.transpose(1, 2).flatten(2)).relu() + embedding


class _Entities(nn.Module):
    def __init__(self, features: int, width: int, layers: int, outputs: int) -> None:
        super().__init__()
        self.width, self.embed = width, nn.Linear(features, width)
        self.attention = nn.ModuleList(_Attention(width) for _ in range(layers))
        self.summarise = nn.Linear(width, outputs, bias=False)

    def attend(self, embedding: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """A summary, and the embeddings [N, rows, width], which are zeros for an empty row."""
        present = rows.abs().sum(2, keepdim=True).sign()
        for layer in self.attention:
            embedding = layer(embedding, present)
        embedding = embedding * present
        return self.summarise(embedding.sum(1) / present.sum(1).clamp(min=1)), embedding


class ListEncoder(_Entities):
    """For a list that is part of the observation. Each row is read in the context of the observation's vectors."""

    def __init__(self, features: int, width: int, layers: int, outputs: int) -> None:
        super().__init__(features, width, layers, outputs)
        self.context, self.refine = nn.Linear(outputs, width, bias=False), nn.Linear(width, width)

    def forward(self, rows: Tensor, context: Tensor, seat: Tensor | None) -> tuple[Tensor, Tensor]:
        embedding = (self.embed(rows) + self.context(context)[:, None]).relu()
        return self.attend(self.refine(embedding).relu(), rows)


class Encoded(NamedTuple):
    summary: Tensor  # [N, outputs]
    embedding: Tensor  # [N, entities, width]
    action: Tensor  # [N, entities]: the action that picks each, counted from 1.


class EntityEncoder(_Entities):
    """For `GameSpec.entities`, whose rows also say where each is, and which action picks it."""

    def __init__(self, parts: EntityParts, outputs: int, features: int) -> None:
        """`outputs` is the summary's width, and `features` that of the layer which the pointer reads."""
        super().__init__(parts.layout.features, parts.width, parts.attention, outputs)
        self._parts = parts
        if parts.scatter:
            height, breadth = ((side + 1) // 2 for side in parts.layout.grid)
            self.paint = nn.Linear(parts.width, CHANNELS, bias=False)
            self.convolve = nn.Conv2d(CHANNELS, CHANNELS, 3, stride=2, padding=1)
            self.read_map = nn.Linear(CHANNELS * height * breadth, outputs, bias=False)
        if parts.pointer:
            self.query = nn.Linear(features, parts.width)

    def forward(self, listed: Tensor, scale: float) -> Encoded:
        layout = self._parts.layout
        rows = listed.float().unflatten(1, (layout.rows, 2 + layout.features))
        # Zero weights for the cell and the action are cheaper than a copy of the rows without them.
        weight = nn.functional.pad(self.embed.weight * scale, (2, 0))
        summary, embedding = self.attend(nn.functional.linear(rows, weight, self.embed.bias).relu(), rows)
        if self._parts.scatter:
            seen = convolve_scattered(self.paint(embedding), rows[:, :, 0].long(), layout.grid, self.convolve)
            summary = summary + self.read_map(seen.flatten(1).relu())
        return Encoded(summary, embedding, rows[:, :, 1].long())

    def point(self, features: Tensor, encoded: Encoded, actions: int) -> Tensor:
        """[N, actions]: each entity's match with the query, at the action that picks it."""
        scores = (encoded.embedding * (self.query(features) / self._parts.width**0.5)[:, None]).sum(2)
        return scores.new_zeros(scores.shape[0], 1 + actions).scatter_add(1, encoded.action, scores)[:, 1:]
