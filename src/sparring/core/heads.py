"""Masks and logits have the options of all of an action's heads side by side."""

from collections.abc import Sequence

import numpy as np


def first_options(heads: Sequence[int]) -> np.ndarray:
    """The column at which each head begins."""
    return np.cumsum([0, *heads[:-1]])


def by_head(options: np.ndarray, heads: Sequence[int]) -> list[np.ndarray]:
    """Split along the last axis."""
    return np.split(options, first_options(heads)[1:], axis=-1)
