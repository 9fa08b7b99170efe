"""How an action and its mask are laid out.

An action has one int64 for each head. A real number is kept as the bits of a float32.

A mask has each head's options side by side. A head that is masked by earlier ones has a block of options for each
combination of theirs, in C order. A real number has none.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparring.core.parts import ActionPart, Real


def first_options(heads: Sequence[int]) -> np.ndarray:
    """The column at which each head begins, if none is masked by another."""
    return np.cumsum([0, *heads[:-1]])


def by_head(options: np.ndarray, heads: Sequence[int]) -> list[np.ndarray]:
    """Split along the last axis."""
    return np.split(options, first_options(heads)[1:], axis=-1)


class Head(NamedTuple):
    size: int  # 0 for a real number.
    columns: slice  # Of the mask.
    masked_by: tuple[int, ...] = ()
    bounds: tuple[float, float] = (0.0, 0.0)


class ActionLayout:
    def __init__(self, sizes: tuple[int, ...], parts: tuple[ActionPart, ...] = ()) -> None:
        names, self.heads, self.width = [part.name for part in parts], list[Head](), 0
        for size, part in zip(sizes, parts or [None] * len(sizes), strict=True):
            earlier = tuple(map(names.index, getattr(part, "masked_by", ())))
            columns = slice(self.width, self.width + size * math.prod(sizes[other] for other in earlier))
            self.heads.append(Head(size, columns, earlier, (part.low, part.high) if isinstance(part, Real) else (0, 0)))
            self.width = columns.stop
        self.reals = [number for number, size in enumerate(sizes) if not size]
        self.is_plain = not self.reals and not any(head.masked_by for head in self.heads)

    def legal(self, number: int, mask: np.ndarray, action: np.ndarray) -> np.ndarray:
        """One head's mask [rows, size], given the earlier heads' choices."""
        head = self.heads[number]
        if not head.masked_by:
            return mask[:, head.columns]
        blocks = mask[:, head.columns].reshape(len(mask), *(self.heads[n].size for n in head.masked_by), head.size)
        return blocks[(np.arange(len(mask)), *(action[:, other] for other in head.masked_by))]

    def allows(self, mask: np.ndarray, action: np.ndarray) -> np.ndarray:
        """[rows]: whether each action [rows, heads] is in range and legal."""
        sizes, rows = np.array([head.size for head in self.heads]), np.arange(len(mask))
        allowed = (((action >= 0) & (action < sizes)) | (sizes == 0)).all(1)
        action = action * allowed[:, None]
        for number in np.flatnonzero(sizes).tolist():
            allowed &= self.legal(number, mask, action)[rows, action[:, number]]
        return allowed & np.isfinite(self.numbers(action)).all(1) if self.reals else allowed

    def at_random(self, mask: np.ndarray, uniform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A legal action for uniform samples [rows, heads], and how many options each head had."""
        action, choices = np.zeros(uniform.shape, np.int64), np.ones(uniform.shape, np.int64)
        for number, head in enumerate(self.heads):
            if not head.size:
                action[:, number] = bits_of(head.bounds[0] + uniform[:, number] * (head.bounds[1] - head.bounds[0]))
                continue
            so_far = self.legal(number, mask, action).cumsum(axis=1)
            choices[:, number] = so_far[:, -1]
            action[:, number] = (so_far > (uniform[:, number] * so_far[:, -1])[:, None]).argmax(axis=1)
        return action, choices

    def numbers(self, action: np.ndarray) -> np.ndarray:
        """An action [rows, heads] as float64, with real numbers held within their bounds."""
        numbers = action.astype(np.float64)
        for number in self.reals:
            numbers[:, number] = action[:, number].astype(np.int32).view(np.float32).clip(*self.heads[number].bounds)
        return numbers

    def encoded(self, numbers: np.ndarray) -> np.ndarray:
        action = numbers.astype(np.int64)
        action[:, self.reals] = bits_of(numbers[:, self.reals])
        return action


def bits_of(numbers: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(numbers, np.float32).view(np.int32)


layout_of = functools.lru_cache(64)(ActionLayout)
