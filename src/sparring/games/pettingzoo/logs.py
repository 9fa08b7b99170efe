"""Turn a user's log, in a PettingZoo game's own observations and actions, into what agents meet."""

import numpy as np
from gymnasium import spaces

from sparring.core.decision_log import DecisionLog
from sparring.core.errors import SparringError
from sparring.games.pettingzoo.spaces import ActionEncoding, Layout, ObservationEncoding


def translate_log(log: DecisionLog, layout: Layout) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where the sides are unlike, each row is padded at its end to the widest."""
    count = len(log.seat)
    seen, done = log.observation.reshape(count, -1), log.action.reshape(count, -1)
    _expect("action", done, [len(control.sizes) for control in layout.controls])
    if log.mask is not None:
        _expect("mask", log.mask, [sum(control.sizes) for control in layout.controls])
    is_flat = seen.shape[1] in {sight.size for sight in layout.sights}
    if not is_flat:
        _expect("observation", seen, [_raw_size(sight) for sight in layout.sights])
    observation, mask = np.zeros((count, layout.size), np.float32), np.tile(layout.idle_mask, (count, 1))
    action = np.zeros((count, len(layout.heads)), np.int64)
    for seat in np.unique(log.seat).tolist():
        rows, sight, control = log.seat == seat, layout.sights[seat], layout.controls[seat]
        if seen.shape[1] < (sight.size if is_flat else _raw_size(sight)) or done.shape[1] < len(control.sizes):
            raise SparringError(f"its rows are too short for seat {seat}")
        observation[rows, sight.block] = seen[rows, : sight.size] if is_flat else _flatten(sight, seen[rows])
        observation[rows, layout.flags[seat]] = 1
        mask[rows, control.options] = True if log.mask is None else log.mask[rows, : sum(control.sizes)]
        action[rows, control.heads] = _options(control, done[rows, : len(control.sizes)])
    return observation, mask, action


def _expect(name: str, rows: np.ndarray, widths: list[int]) -> None:
    if rows.shape[1] not in widths:
        raise SparringError(f"each {name} has {rows.shape[1]} numbers, not {max(widths)}")


def _raw_size(sight: ObservationEncoding) -> int:
    if isinstance(sight.space, spaces.Discrete):
        return 1
    return sight.space.nvec.size if isinstance(sight.space, spaces.MultiDiscrete) else sight.size


def _flatten(sight: ObservationEncoding, rows: np.ndarray) -> np.ndarray:
    """Whole numbers become one flag for each value."""
    space = sight.space
    if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return rows[:, : sight.size]
    sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
    values = rows[:, : len(sizes)] - np.ravel(space.start)
    if not ((values >= 0) & (values < sizes) & (values % 1 == 0)).all():
        raise SparringError(f"an observation is not in {space}")
    flags = np.zeros((len(rows), sight.size), np.float32)
    np.put_along_axis(flags, values.astype(int) + np.cumsum(sizes) - sizes, 1, axis=1)
    return flags


def _options(control: ActionEncoding, actions: np.ndarray) -> np.ndarray:
    options = control.nearest(actions)
    if not isinstance(control.space, spaces.Box):
        taken = np.stack([values[column] for values, column in zip(control.choices, options.T, strict=True)], 1)
        if (strays := (taken != actions).any(1)).any():
            raise SparringError(f"the action {actions[strays.argmax()].tolist()} is not in {control.space}")
    return options
