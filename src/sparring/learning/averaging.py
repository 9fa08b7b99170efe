"""A moving average of a network's weights.

Where play must be unpredictable, self-play circles the equilibrium and never settles. The average lies near the middle
of the circle, and pulling the learner towards it damps the circling (the magnet of Sokota et al. 2023).
"""

import math

from torch.optim.swa_utils import get_ema_multi_avg_fn

from sparring.models.protocol import Model


class Average:
    def __init__(self, network: Model, share: float) -> None:
        """It remembers about this share of the learner's schedule."""
        self.network = network.frozen_copy()
        self._followed, self._share = network, share
        self._progress: float | None = None

    def follow(self, progress: float) -> None:
        passed = 0.0 if self._progress is None else abs(progress - self._progress)
        self._progress = progress
        update = get_ema_multi_avg_fn(decay=math.exp(-passed / self._share))
        update(list(self.network.parameters()), list(self._followed.parameters()), None)
