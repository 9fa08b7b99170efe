"""How long a person might think, within the clock."""

from typing import NamedTuple

import numpy as np

_OPENING_PLIES, _QUICKEST = 16, 0.05
_MOST_OF_THE_CLOCK, _LONGEST = 0.12, 90.0


class Clock(NamedTuple):
    """In seconds. None is no limit."""

    left: float | None = None
    increment: float = 0.0
    moves_to_go: float | None = None
    for_this_move: float | None = None

    def most(self, overhead: float) -> float | None:
        limits = [] if self.for_this_move is None else [self.for_this_move - overhead]
        if self.left is not None:
            # Enough stays for the overhead of twenty more moves.
            limits.append(_MOST_OF_THE_CLOCK * (self.left - 20 * overhead - 1))
        return max(0.0, min(limits)) if limits else None


def thinking_seconds(
    clock: Clock, overhead: float, ply: int, chances: np.ndarray, random: np.random.Generator
) -> float:
    """A share of the clock that grows with the doubt among the moves, and is small in the opening."""
    if (most := clock.most(overhead)) is None:
        return 0.0
    usual = most / 2
    if clock.left is not None:
        usual = clock.left / min(40, (clock.moves_to_go or 40) + 2) + 0.7 * clock.increment
    doubt = -float(chances @ np.log(chances + 1e-12))
    wish = usual * (0.15 + 0.5 * doubt) * min(1.0, (ply + 1) / _OPENING_PLIES) * random.lognormal(-0.15, 0.55)
    return min(max(wish, _QUICKEST), most, 1.0 + ply, _LONGEST)
