"""An LSTM over decisions. Its memory is its output and then its cell, side by side."""

import numpy as np
import torch
from torch import Tensor, nn


def remember(
    lstm: nn.LSTM, features: Tensor, memory: Tensor | None, lengths: Tensor | None
) -> tuple[Tensor, Tensor | None]:
    """Its output for each row; and after a single step, the memory. See `Inputs`."""
    if lengths is None:
        before = features.new_zeros(features.shape[0], 2 * lstm.hidden_size) if memory is None else memory
        after = _step(lstm, _from_features(lstm, features), before)
        return after[:, : lstm.hidden_size], after
    state = None if memory is None else tuple(part[None].contiguous() for part in memory.chunk(2, 1))
    filled = torch.arange(int(lengths.max()), device=features.device) < lengths[:, None]
    padded = features.new_zeros(*filled.shape, features.shape[1]).index_put((filled,), features)
    return lstm(padded, state)[0][filled], None


def _from_features(lstm: nn.LSTM, features: Tensor) -> Tensor:
    return nn.functional.linear(features, lstm.weight_ih_l0, lstm.bias_ih_l0 + lstm.bias_hh_l0)  # type: ignore[arg-type, operator]


def _step(lstm: nn.LSTM, gates: Tensor, memory: Tensor) -> Tensor:
    output, cell = memory.chunk(2, 1)
    admit, keep, new, show = torch.addmm(gates, output, lstm.weight_hh_l0.T).chunk(4, 1)  # type: ignore[arg-type]
    cell = keep.sigmoid() * cell + admit.sigmoid() * new.contiguous().tanh()
    return torch.cat([show.sigmoid() * cell.tanh(), cell], 1)


def memories_along(lstm: nn.LSTM, features: Tensor, lengths: np.ndarray, start: Tensor | None) -> Tensor:
    """The memory before each row of sequences that lie end to end. torch's LSTM would give only the last."""
    longest_first, size = np.argsort(-lengths, kind="stable"), 2 * lstm.hidden_size
    firsts = torch.from_numpy((lengths.cumsum() - lengths)[longest_first]).to(features.device)
    memory = features.new_zeros(len(lengths), size) if start is None else start[firsts.new_tensor(longest_first)]
    gates, found = _from_features(lstm, features), features.new_empty(len(features), size)
    for step, going in enumerate((len(lengths) - np.bincount(lengths).cumsum()[:-1]).tolist()):
        rows = firsts[:going] + step
        found[rows] = memory = memory[:going]
        memory = _step(lstm, gates.index_select(0, rows), memory)
    return found
