"""Pick evenly spaced ratings."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def evenly_spaced(ratings: np.ndarray, count: int) -> list[int]:
    """The indices of `count` ratings, rising, that lie closest to even steps from the least to the greatest."""
    targets = np.linspace(ratings.max(), ratings.min(), count)
    _, chosen = linear_sum_assignment((targets[:, None] - ratings) ** 2)
    return sorted(chosen.tolist(), key=ratings.__getitem__)
