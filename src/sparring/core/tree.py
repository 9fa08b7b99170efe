"""A small game written down whole."""

from typing import NamedTuple

import numpy as np

CHANCE, TERMINAL = -1, -2
ROOT = -1  # The sequence of a seat that has not yet moved.


class Tree(NamedTuple):
    """Nodes are histories, parents first. A state is what one seat knows at a decision, its own past included.

    A sequence is a seat's latest choice, as state * actions + action.
    """

    # For each node.
    state: np.ndarray  # Its state, CHANCE or TERMINAL.
    first_child: np.ndarray  # Children are adjacent, in the order of their actions.
    children: np.ndarray
    odds: np.ndarray  # Of the chance event that leads here from the parent.
    reach: np.ndarray  # The product of all such odds from the root.
    sequence: np.ndarray  # [nodes, 2]
    returns: np.ndarray  # [nodes, 2]: each seat's reward so far.
    seconds: np.ndarray
    # For each state.
    seat: np.ndarray
    previous: np.ndarray  # The seat's sequence before this decision.
    depth: np.ndarray  # How many decisions the seat made before it.
    observation: np.ndarray
    mask: np.ndarray

    @property
    def lead(self) -> np.ndarray:
        """The first seat's winnings at each node, with any constant sum taken out."""
        return (self.returns[:, 0] - self.returns[:, 1]) / 2
