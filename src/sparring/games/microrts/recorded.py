"""Feed a recording's moves back to the engine."""

import numpy as np

from sparring.core.jit import kernel
from sparring.games.microrts.orders import append_order
from sparring.games.microrts.state import NONE, Match, find_unit

LATER, SEAT, UNIT, SOURCE, KIND, A, B = range(7)
BROKEN = -1


@kernel
def feed_cycle(match: Match, moves: np.ndarray, row: int, previous: int) -> tuple[int, int]:
    """Add this cycle's orders. `previous` is the cycle of the move before `row`. Returns both anew, or BROKEN."""
    while row < len(moves) and previous + moves[row, LATER] == match.head.time:
        move, previous = moves[row], match.head.time
        index = find_unit(match, move[UNIT])
        if index == NONE or match.units[index].owner != move[SEAT] or move[SEAT] < 0:
            return BROKEN, previous
        if not append_order(match, index, move[SOURCE], move[KIND], move[A], move[B]):
            return BROKEN, previous
        row += 1
    return BROKEN if row < len(moves) and previous + moves[row, LATER] < match.head.time else row, previous
