"""Learn mostly from the decisions that turned out far better or worse than expected.

The others move the policy little, and cost as much. Keeping only the largest advantages would bias the value, so each
decision is kept by chance instead, and weighs the more the less likely that was.
"""

from torch import Tensor

_FLOOR = 0.25  # Of the mean size. It bounds the weights.


def chances_of_keeping(advantage: Tensor, share: float) -> Tensor:
    """In proportion to the size of each advantage, up to 1, with a mean of about `share`."""
    size = advantage.abs()
    chance = size + _FLOOR * size.mean() + 1e-9
    chance = chance * (share / chance.mean())
    for _ in range(2):  # What is cut off at 1 goes to the others.
        chance = chance * (share / chance.clamp(max=1).mean())
    return chance.clamp(max=1)
