"""The one rule for caps on orders, which every game's limits use. Kernels in any folder may call it."""

import numpy as np

from sparring.core.jit import kernel

UNCAPPED = 1 << 20


@kernel
def orders_left(lengths: np.ndarray, most: np.ndarray, times: np.ndarray, given: int, now: float) -> tuple[int, float]:
    """How many more orders may be given now, and the smallest share that is left of any cap.

    Cap n allows `most[n]` orders in any window of `lengths[n]`. Order number k was given at `times[k % len(times)]`.
    """
    left, share = UNCAPPED, 1.0
    for cap in range(len(most)):
        spent, beyond = 0, min(given, most[cap]) + 1
        while spent + 1 < beyond:  # Bisect for the number of orders in the window.
            middle = (spent + beyond) // 2
            is_inside = times[(given - middle) % len(times)] > now - lengths[cap]
            spent, beyond = (middle, beyond) if is_inside else (spent, middle)
        left, share = min(left, most[cap] - spent), min(share, 1 - spent / most[cap])
    return left, share
