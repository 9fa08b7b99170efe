"""A player's mean score, and how sure it is."""

from collections.abc import Sequence

import numpy as np

_Z_95 = 1.959964


def wilson_interval(mean: float, games: float, z: float = _Z_95) -> tuple[float, float]:
    """Wilson's score interval. No score in [0, 1] varies more than a coin, so with draws it is a little wide."""
    centre = (mean + z * z / (2 * games)) / (1 + z * z / games)
    half = z / (games + z * z) * (games * max(mean * (1 - mean), 0.0) + z * z / 4) ** 0.5
    return max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half))


def score_interval(scores: Sequence[float], fingerprints: Sequence[int]) -> tuple[float, float]:
    """A 95% interval in which repeats of one game add no evidence: the sample size is Kish's effective one."""
    _, repeats = np.unique(np.array(fingerprints, np.uint64), return_counts=True)
    return wilson_interval(float(np.mean(scores)), float(repeats.sum() ** 2 / (repeats**2).sum()))
