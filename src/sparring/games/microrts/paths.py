"""Shortest walks from a unit, around walls and around the units that its side can see."""

from typing import Any

from sparring.games.microrts.engine import sees
from sparring.games.microrts.state import NONE, WALL, Match, coordinates, neighbour
from sparring.jit import inlined, kernel

# Rows of `Match.search`.
_VISITED, _STEPS, _FIRST_MOVES, _FRONTIER = range(4)
ANY_DEPTH = 1 << 30


@inlined
def _is_open(match: Match, seat: int, cell: int) -> bool:
    occupant = match.grid[cell]
    return occupant < 0 or not sees(seat, match.units[occupant])


@kernel
def flood(match: Match, unit: Any, max_steps: int, stop_at: int, barred: int) -> int:
    """Search outwards from the unit. Occupied cells are reached but not crossed.

    `barred` has a bit for each direction that the first move may not take. Returns how many open cells were reached.
    """
    visited, steps = match.search[_VISITED], match.search[_STEPS]
    first_moves, frontier = match.search[_FIRST_MOVES], match.search[_FRONTIER]
    # Cell 0 is border, so it can hold the mark that tells this search's visits from older ones.
    if visited[0] == ANY_DEPTH:
        visited[:] = 0
    visited[0] += 1
    mark = visited[0]
    visited[unit.cell], steps[unit.cell], first_moves[unit.cell], frontier[0] = mark, 0, 0, unit.cell
    done, found = 0, 1
    while done < found:
        cell = frontier[done]
        further = steps[cell] + 1
        if further > max_steps or (stop_at != NONE and visited[stop_at] == mark):
            break
        for direction in range(4):
            beside = neighbour(match, cell, direction)
            moves = first_moves[cell] if done else (1 << direction) & ~barred
            if visited[beside] == mark:
                if steps[beside] == further:
                    first_moves[beside] |= moves
            elif moves and match.grid[beside] != WALL:
                visited[beside], steps[beside], first_moves[beside] = mark, further, moves
                if _is_open(match, unit.owner, beside):
                    frontier[found] = beside
                    found += 1
        done += 1
    return found


@inlined
def steps_to(match: Match, cell: int) -> int:
    """The length of the last flood's shortest walk to a cell, or NONE."""
    return match.search[_STEPS, cell] if match.search[_VISITED, cell] == match.search[_VISITED, 0] else NONE


@inlined
def first_moves_to(match: Match, cell: int) -> int:
    """A bit for each direction that begins a shortest walk to a cell which the last flood reached."""
    return match.search[_FIRST_MOVES, cell]


@kernel
def direction_towards(match: Match, unit: Any, target: int, barred: int) -> int:
    """The first move of a walk to the target, or as near to it as the unit can get; NONE if it is there."""
    found = flood(match, unit, ANY_DEPTH, target, barred)
    destination = target
    if steps_to(match, target) == NONE:
        target_x, target_y = coordinates(match, target)
        least = ANY_DEPTH
        for cell in match.search[_FRONTIER, :found]:
            x, y = coordinates(match, cell)
            gap = abs(x - target_x) + abs(y - target_y)
            if gap < least:
                least, destination = gap, cell
    if steps_to(match, destination) == 1 and not _is_open(match, unit.owner, destination):
        return NONE
    for turn in range(4):
        # The second seat breaks ties the other way round, so that mirrored positions play alike.
        direction = (turn + 2 * unit.owner) % 4
        if first_moves_to(match, destination) >> direction & 1:
            return direction
    return NONE
