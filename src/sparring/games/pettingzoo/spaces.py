"""Lay every player's Gymnasium spaces out in one observation and one set of heads.

Players with the same spaces share a block of the observation and a run of heads. To the others that block is zeros,
and those heads have a single legal option. Flags for the seat, or in a crowd for the side, come last.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from sparring.core.episodes import Move
from sparring.core.errors import SparringError
from sparring.core.game_settings import FIRST_BINS
from sparring.core.heads import bits_of, first_options
from sparring.core.parts import SEAT, ActionPart, Choice, Grid, ObservationPart, Real, Vector

MASK = "action_mask"
_MOST_FLAGGED_SEATS = 16
_MOST_NUMBERS, _MOST_OPTIONS = 1 << 18, 1 << 16


class ObservationEncoding:
    """One observation space, less any mask in it, as a flat block."""

    def __init__(self, space: spaces.Space, start: int) -> None:
        self._only_key = None
        if isinstance(space, spaces.Dict):
            parts = {key: part for key, part in space.items() if key != MASK}
            self._only_key = next(iter(parts)) if len(parts) == 1 else None
            space = parts[self._only_key] if self._only_key is not None else spaces.Dict(list(parts.items()))
        if not space.is_np_flattenable:
            raise SparringError(f"its observation space, {space!s:.80}, has no fixed size")
        self.space, self.size = space, spaces.flatdim(space)
        self.block = slice(start, start + self.size)

    def parts(self, prefix: str) -> list[ObservationPart]:
        named = self.space.items() if isinstance(self.space, spaces.Dict) else [("observation", self.space)]
        return [_part(f"{prefix}{key}".replace(SEAT, "seats"), space) for key, space in named if spaces.flatdim(space)]

    def flatten(self, observation: Any) -> np.ndarray:
        if not self.size:
            return np.zeros(0)
        # Some games add the mask to an observation whose space is declared without it.
        if self._only_key is not None or (isinstance(observation, Mapping) and not isinstance(self.space, spaces.Dict)):
            observation = observation["observation" if self._only_key is None else self._only_key]
        flat = np.ravel(observation) if isinstance(self.space, spaces.Box) else spaces.flatten(self.space, observation)
        if len(flat) != self.size:
            raise ValueError(f"an observation has {len(flat)} numbers, but its space has {self.size}")
        return np.asarray(flat)


def _part(name: str, space: spaces.Space) -> ObservationPart:
    """A Box of three dimensions is a grid, with its channels last unless only the other way makes it square."""
    shape = space.shape if isinstance(space, spaces.Box | spaces.MultiBinary) and space.shape else ()
    if len(shape) == 2 and shape[0] == shape[1] > 2:
        return Grid(name, 1, *shape)
    if len(shape) != 3:
        return Vector(name, spaces.flatdim(space))
    is_first = shape[1] == shape[2] != shape[0] or (shape[0] != shape[1] and shape[0] < min(shape[1:]))
    return Grid(name, *shape) if is_first else Grid(name, shape[2], shape[0], shape[1], channels_last=True)


class ActionEncoding:
    """One action space as a run of heads. `choices[head][option]` is the number that the game gets.

    Without `bins`, a Box of floats has a head for each real number, and its `choices` only give the bounds.
    """

    def __init__(self, space: spaces.Space, bins: int | None, first_head: int, first_option: int) -> None:
        self.space, self.choices = space, _choices(space, bins or FIRST_BINS)
        self.is_continuous = space.dtype is not None and space.dtype.kind == "f"
        # A number with equal bounds is left as a choice among equal levels.
        self.sizes = tuple(len(c) * (bool(bins) or not self.is_continuous or c[0] == c[-1]) for c in self.choices)
        self.sizes = tuple(map(int, self.sizes))
        self.heads = slice(first_head, first_head + len(self.sizes))
        self.options = slice(first_option, first_option + sum(self.sizes))
        self._moves = [self.move_of(values) for values in self.choices]
        self.bounds = np.transpose([levels[[0, -1]] for levels in self.choices])

    def move_for(self, parts: Sequence[int]) -> Move:
        move = [moves[part] if size else part for moves, part, size in zip(self._moves, parts, self.sizes, strict=True)]
        return move if all(self.sizes) else self.move_of(np.array(move, np.int32).view(np.float32).clip(*self.bounds))

    def move_of(self, action: Any) -> Move:
        """Real numbers are kept as the bits of a float32."""
        values = np.ravel(action)
        return (values.astype(np.float32).view(np.int32) if self.is_continuous else values.astype(np.int64)).tolist()

    def action_of(self, move: Move) -> Any:
        if isinstance(self.space, spaces.Discrete):
            return move[0]
        values = np.array(move[: len(self.sizes)], np.int32)
        return (
            (values.view(np.float32) if self.is_continuous else values)
            .astype(self.space.dtype)
            .reshape(self.space.shape)
        )

    def nearest(self, actions: np.ndarray) -> np.ndarray:
        """The options [rows, heads] closest to actions [rows, heads]."""
        between = [(values[1:] + values[:-1]) / 2 for values in self.choices]
        levels = np.stack([np.searchsorted(edges, column) for edges, column in zip(between, actions.T, strict=True)], 1)
        return np.where(self.sizes, levels, bits_of(actions))

    def legal(self, observation: Any, info: Any) -> np.ndarray:
        for source in (observation, info) if any(self.sizes) else ():
            if isinstance(source, Mapping) and (mask := source.get(MASK)) is not None:
                flat = np.concatenate(mask, axis=None) if len(self.sizes) > 1 else np.ravel(mask)
                if len(flat) != sum(self.sizes):
                    raise ValueError(f"{MASK} has {len(flat)} entries, but {self.space} has {sum(self.sizes)} options")
                return flat != 0
        return np.ones(sum(self.sizes), bool)


def _choices(space: spaces.Space, bins: int) -> list[np.ndarray]:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
        if sizes.sum(dtype=float) > _MOST_OPTIONS:
            raise SparringError(f"its action space has over {_MOST_OPTIONS} options")
        return [start + np.arange(size) for start, size in zip(np.ravel(space.start), sizes, strict=True)]
    if isinstance(space, spaces.MultiBinary):
        return [np.arange(2)] * spaces.flatdim(space)
    if not isinstance(space, spaces.Box):
        raise SparringError(f"its action space, {space!s:.80}, is not Discrete, MultiDiscrete, MultiBinary or Box")
    if not space.is_bounded():
        raise SparringError(f"its action space, {space!s:.80}, is unbounded. Give it finite bounds")
    levels = [
        np.linspace(float(low), float(high), bins) for low, high in zip(space.low.flat, space.high.flat, strict=True)
    ]
    return levels if np.issubdtype(space.dtype, np.floating) else [np.unique(values.round()) for values in levels]


class Layout:
    def __init__(self, env: Any, players: Sequence[Any], sides: Sequence[int], bins: int | None) -> None:
        sights: list[tuple[spaces.Space, ObservationEncoding]] = []
        controls: list[ActionEncoding] = []
        self.sights: list[ObservationEncoding] = []  # For each seat, as are the controls.
        self.controls: list[ActionEncoding] = []
        for player in players:
            seen, done = env.observation_space(player), env.action_space(player)
            if all(seen != space for space, _ in sights):
                sights.append((seen, ObservationEncoding(seen, sum(sight.size for _, sight in sights))))
            if all(done != control.space for control in controls):
                heads = [size for control in controls for size in control.sizes]
                controls.append(ActionEncoding(done, bins, len(heads), sum(heads)))
            self.sights.append(next(sight for space, sight in sights if space == seen))
            self.controls.append(next(control for control in controls if control.space == done))
        self.heads = tuple(size for control in controls for size in control.sizes)
        flags = np.arange(len(players)) if len(players) <= _MOST_FLAGGED_SEATS else np.array(sides)
        self.flags: list[int] = (sights[-1][1].block.stop + flags).tolist()
        self.size = max(self.flags) + 1
        if self.size > _MOST_NUMBERS:
            raise SparringError(f"an observation has over {_MOST_NUMBERS} numbers; shrink it with a wrapper")
        self.idle_mask = np.zeros(sum(self.heads), bool)
        self.idle_mask[first_options(self.heads)[np.flatnonzero(self.heads)]] = True
        prefixes = [""] if len(sights) == 1 else [f"{number}." for number in range(len(sights))]
        own = (part for prefix, (_, sight) in zip(prefixes, sights, strict=True) for part in sight.parts(prefix))
        self.observation = (*own, Vector(SEAT, self.size - min(self.flags)))
        bounds = np.hstack([control.bounds for control in controls]).T.tolist()
        parts = (Choice(str(n), size) if size else Real(str(n), *bounds[n]) for n, size in enumerate(self.heads))
        self.action: tuple[ActionPart, ...] = () if all(self.heads) else tuple(parts)
