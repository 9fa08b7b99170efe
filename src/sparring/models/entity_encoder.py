"""Attention over entities, scatter connections and a pointer head (Vinyals et al. 2019, Methods, architecture)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from sparring.agents.architecture import EntityParts

_ATTENTION_HEADS = 2
_CHANNELS = 8


class Encoded(NamedTuple):
    summary: Tensor  # [N, outputs]
    embedding: Tensor  # [N, entities, width]; zeros for an empty row.
    action: Tensor  # [N, entities]: the action that picks each, counted from 1.


class EntityEncoder(nn.Module):
    def __init__(self, parts: EntityParts, outputs: int, features: int) -> None:
        """`outputs` is the summary's width, and `features` that of the layer which the pointer reads."""
        super().__init__()
        self._parts, width = parts, parts.width
        self.embed = nn.Linear(parts.layout.features, width)
        self.attention = nn.ModuleList(_Attention(width) for _ in range(parts.attention))
        self.summarise = nn.Linear(width, outputs, bias=False)
        if parts.scatter:
            height, breadth = ((side + 1) // 2 for side in parts.layout.grid)
            self.paint = nn.Linear(width, _CHANNELS, bias=False)
            self.convolve = nn.Conv2d(_CHANNELS, _CHANNELS, 3, stride=2, padding=1)
            self.read_map = nn.Linear(_CHANNELS * height * breadth, outputs, bias=False)
        if parts.pointer:
            self.query = nn.Linear(features, width)

    def forward(self, listed: Tensor, scale: float) -> Encoded:
        layout = self._parts.layout
        rows = listed.reshape(len(listed), layout.rows, 2 + layout.features)
        present = (rows != 0).any(2)
        embedding = self.embed(rows[:, :, 2:].float() * scale).relu()
        for layer in self.attention:
            embedding = layer(embedding, present)
        embedding = embedding * present[:, :, None]
        summary = self.summarise(embedding.sum(1) / present.sum(1, keepdim=True).clamp(min=1))
        if self._parts.scatter:
            summary = summary + self.read_map(self.convolve(self.scattered(embedding, rows[:, :, 0])).relu().flatten(1))
        return Encoded(summary, embedding, rows[:, :, 1].long())

    def scattered(self, embedding: Tensor, cell: Tensor) -> Tensor:
        """[N, channels, height, width]: each entity written at its cell."""
        height, breadth = self._parts.layout.grid
        cells = embedding.new_zeros(len(cell), 1 + height * breadth, _CHANNELS)
        cells = cells.scatter_add(1, cell.long()[:, :, None].expand(-1, -1, _CHANNELS), self.paint(embedding))
        return cells[:, 1:].reshape(len(cell), height, breadth, _CHANNELS).permute(0, 3, 1, 2)

    def point(self, features: Tensor, encoded: Encoded, actions: int) -> Tensor:
        """[N, actions]: each entity's match with the query, at the action that picks it."""
        scores = (encoded.embedding * self.query(features)[:, None]).sum(2) / self._parts.width**0.5
        return scores.new_zeros(len(scores), 1 + actions).scatter_add(1, encoded.action, scores)[:, 1:]


class _Attention(nn.Module):
    """One transformer layer, without normalisation or dropout: on a CPU those cost more than the rest."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)

    def forward(self, embedding: Tensor, present: Tensor) -> Tensor:
        query, key, value = self.project(embedding).unflatten(2, (3, _ATTENTION_HEADS, -1)).permute(2, 0, 3, 1, 4)
        # Finite, so that a view with no entities at all gives numbers.
        absent = torch.where(present, 0.0, -1e4)[:, None, None]
        attended = nn.functional.scaled_dot_product_attention(query, key, value, absent)
        return embedding + self.mix(attended.transpose(1, 2).flatten(2)).relu()
