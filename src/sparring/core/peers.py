"""A worker's place among those that do one job together."""

import numpy as np


class Peers:
    """On its own, this is a worker with no peers."""

    rank = 0
    count = 1
    device = "cpu"  # As torch names it.
    cores = 1  # A worker with a GPU has several, to step its games.

    def add_up(self, values: np.ndarray) -> np.ndarray:
        """Replace a flat array by its sum over the workers, and return it. Every worker must call this in turn."""
        return values

    def totals(self, *figures: float) -> list[float]:
        return self.add_up(np.array(figures, float)).tolist()
