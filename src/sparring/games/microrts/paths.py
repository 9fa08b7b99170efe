"""Shortest walks from a unit, around walls and around the units that its side can see."""

from typing import Any

import numpy as np

from sparring.core.jit import inlined, kernel
from sparring.games.microrts.engine import sees
from sparring.games.microrts.state import NONE, STEP_X, STEP_Y, WALL, Match, coordinates

# Rows of `Match.search`.
_VISITED, _STEPS, _FIRST_MOVES, _FRONTIER = range(4)
ANY_DEPTH = 1 << 30


@inlined
def flood(match: Match, unit: Any, max_steps: int, barred: int, goal: int, enemy: bool, other_type: int) -> int:
    """Search outwards from the unit, and return how many open cells were reached. Occupied ones are not crossed.

    `barred` has a bit for each direction that the first move may not take. The search ends once it has every shortest
    walk to all that is sought: the `goal` cell, an `enemy`, and an own or neutral unit of `other_type`. Pass NONE or
    False for what is not sought.
    """
    visited, steps = match.search[_VISITED], match.search[_STEPS]
    first_moves, frontier = match.search[_FIRST_MOVES], match.search[_FRONTIER]
    # Cell 0 is border, so it can hold the mark that tells this search's visits from older ones.
    if visited[0] == ANY_DEPTH:
        visited[:] = 0
    visited[0] += 1
    mark, stride = visited[0], match.head.stride
    visited[unit.cell], steps[unit.cell], first_moves[unit.cell], frontier[0] = mark, 0, 0, unit.cell
    done, found, level = 0, 1, 0
    while done < found:
        cell = np.uint64(frontier[done])
        further = steps[cell] + 1
        if further > level:
            level = further
            if level > max_steps or not (enemy or other_type != NONE or (goal != NONE and visited[goal] != mark)):
                break
        for direction in range(4):
            beside = np.uint64(frontier[done] + STEP_X[direction] + STEP_Y[direction] * stride)
            moves = first_moves[cell] if done else (1 << direction) & ~barred
            occupant = match.grid[beside]
            if visited[beside] == mark:
                first_moves[beside] |= moves * (steps[beside] == further)
            elif moves and occupant != WALL:
                visited[beside], steps[beside], first_moves[beside] = mark, further, moves
                if occupant < 0 or not sees(unit.owner, match.units[occupant]):
                    frontier[found] = beside
                    found += 1
                elif match.units[occupant].owner == 1 - unit.owner:
                    enemy = False
                elif match.units[occupant].type == other_type:
                    other_type = NONE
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
    found = flood(match, unit, ANY_DEPTH, barred, target, False, NONE)
    destination = target
    if steps_to(match, target) == NONE:
        target_x, target_y = coordinates(match, target)
        least = ANY_DEPTH
        for cell in match.search[_FRONTIER, :found]:
            x, y = coordinates(match, cell)
            gap = abs(x - target_x) + abs(y - target_y)
            if gap < least:
                least, destination = gap, cell
    if steps_to(match, destination) == 1 and match.grid[destination] >= 0:
        return NONE
    for turn in range(4):
        # The second seat breaks ties the other way round, so that mirrored positions play alike.
        direction = (turn + 2 * unit.owner) % 4
        if first_moves_to(match, destination) >> direction & 1:
            return direction
    return NONE
