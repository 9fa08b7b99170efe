"""Orders: how every kind of player tells a unit what to do.

An order goes to one unit. It is one engine action, or a lasting order that is turned into an action each time the unit
falls idle. Either counts as one order; waiting is free. Orders are held until both seats have given theirs, so that
neither sees the other's.
"""

from typing import Any

from sparring.core.jit import inlined, kernel
from sparring.games.microrts.engine import aim_of, claims_cell, duration, is_legal, sees
from sparring.games.microrts.paths import ANY_DEPTH, direction_towards
from sparring.games.microrts.state import (
    ADVANCE,
    ATTACK,
    EMPTY,
    GATHER,
    GO_TO,
    GUARD,
    HARVEST,
    HUNT,
    LOOK,
    MOVE,
    NONE,
    ORDER_GIVEN,
    PATHFINDER,
    PLAYER,
    PRODUCE,
    RETURN,
    STOP,
    WAIT,
    Match,
    cell_at,
    coordinates,
    distance,
    find_unit,
    neighbour,
    within,
)
from sparring.games.microrts.unit_types import BASE, RANGED, RESOURCE, WORKER, is_mobile, stats

ANY_TYPE = -1
_CHASE_STEPS = 4


@inlined
def is_idle(unit: Any) -> bool:
    return unit.action == NONE and unit.plan == NONE


@inlined
def known_action(match: Match, seat: int, unit: Any) -> tuple[int, int, int, int]:
    """What a seat knows a visible unit to be doing: the action, its cell, its product and the cycles left.

    A wait reads as idleness, because bots wait in the engine and agents outside it.
    """
    if unit.owner == seat and unit.plan > WAIT:
        return unit.plan, unit.plan_aim, unit.plan_type, unit.plan_due - match.head.time
    if unit.action > WAIT:
        return unit.action, unit.aim, unit.b, unit.due - match.head.time
    return NONE, NONE, 0, 0


@inlined
def commitments(match: Match, unit: Any) -> tuple[int, int]:
    """A bit for each direction in which the cell beside the unit is claimed, and its side's unpromised stock."""
    claimed, stock = 0, match.head.stock[unit.owner] + 0
    for other in match.units[: match.head.units]:
        kind, aim, product, _ = known_action(match, unit.owner, other)
        if claims_cell(kind):
            if kind == PRODUCE and other.owner == unit.owner:
                stock -= stats(match.head.table, product).cost
            # Every unit sees two steps, so no claim that matters here is hidden by fog.
            if distance(unit, other) <= 2:
                for direction in range(4):
                    if aim == neighbour(match, unit.cell, direction):
                        claimed |= 1 << direction
    return claimed, stock


@inlined
def note_plan(match: Match, index: int, kind: int, a: int, b: int) -> None:
    """Let the unit's side know of an action that will be issued at the end of this cycle."""
    unit = match.units[index]
    unit.wake_at = 0
    if is_legal(match, unit, kind, a, b):
        unit.plan, unit.plan_aim, unit.plan_type = kind, aim_of(match, unit, kind, a, b), b
        unit.plan_due = match.head.time + duration(match, unit, kind, a, b)
    else:
        unit.plan = WAIT


@inlined
def append_order(match: Match, index: int, source: int, kind: int, a: int, b: int) -> bool:
    """Add to this cycle's orders, unless it is not an order at all or there is no room."""
    if match.head.orders == len(match.orders) or not WAIT <= kind <= LOOK:
        return False
    if kind == PRODUCE and not RESOURCE <= b <= RANGED:
        return False
    order = match.orders[match.head.orders]
    order.unit, order.source, order.kind, order.a, order.b = index, source, kind, a, b
    match.head.orders += 1
    return True


@kernel
def give_order(match: Match, index: int, source: int, kind: int, a: int, b: int) -> bool:
    """Order a unit. Returns False, and changes nothing, for a lasting order that the unit cannot follow.

    An engine action is passed on unchecked, for the engine to judge. A player's order ends the unit's lasting one.
    """
    unit = match.units[index]
    lasting = _is_lasting(kind)
    target = _goal_target(match, unit, kind, a, b) if lasting else 0
    if target == NONE or not append_order(match, index, source, kind, a, b):
        return False
    if kind <= ATTACK:
        wake_at = unit.wake_at
        note_plan(match, index, kind, a, b)
        unit.wake_at = wake_at if source == PATHFINDER else 0
    if source == PLAYER and kind != WAIT:
        unit.goal, unit.goal_target = kind if lasting else NONE, target
        match.tally[unit.owner, ORDER_GIVEN] += 1
    return True


@kernel
def set_goal(match: Match, index: int, kind: int, a: int, b: int) -> None:
    """Extend a lasting order to one more unit of a group. It is recorded and counted only for the first."""
    unit = match.units[index]
    target = _goal_target(match, unit, kind, a, b) if _is_lasting(kind) else NONE
    if target != NONE:
        unit.goal, unit.goal_target = kind, target


@inlined
def _is_lasting(kind: int) -> bool:
    return GO_TO <= kind <= GUARD and kind != STOP


@kernel
def _goal_target(match: Match, unit: Any, kind: int, x: int, y: int) -> int:
    if not (is_mobile(unit.type) and 0 <= x < match.head.width and 0 <= y < match.head.height):
        return NONE
    cell = cell_at(match, x, y)
    if kind in (GO_TO, ADVANCE, GUARD):
        return cell
    if match.grid[cell] < 0:
        return NONE
    other = match.units[match.grid[cell]]
    suits = other.owner == 1 - unit.owner if kind == HUNT else unit.type == WORKER and other.type == RESOURCE
    return other.id if suits and sees(unit.owner, other) else NONE


@kernel
def nearest(match: Match, unit: Any, owner: int, unit_type: int) -> int:
    """The index of the closest visible unit of an owner and a type, or NONE."""
    best, least = NONE, ANY_DEPTH
    for index in range(match.head.units):
        other = match.units[index]
        suits = other.owner == owner and (unit_type == ANY_TYPE or other.type == unit_type)
        if suits and sees(unit.owner, other) and distance(unit, other) < least:
            best, least = index, distance(unit, other)
    return best


@kernel
def pursue_goals(match: Match, seat: int) -> None:
    """Give each idle unit with a lasting order its next action."""
    for index in range(match.head.units):
        unit = match.units[index]
        if unit.owner != seat or unit.goal == NONE or not is_idle(unit):
            continue
        if unit.goal == GO_TO:
            _go(match, index)
        elif unit.goal == HUNT:
            _hunt(match, index)
        elif unit.goal == GATHER:
            _gather(match, index)
        elif not _strike(match, index) and unit.goal == ADVANCE:
            _advance(match, index)


@kernel
def _walk(match: Match, index: int, target: int) -> bool:
    unit = match.units[index]
    direction = direction_towards(match, unit, target, commitments(match, unit)[0])
    return direction != NONE and give_order(match, index, PATHFINDER, MOVE, direction, 0)


@inlined
def _go(match: Match, index: int) -> None:
    unit = match.units[index]
    if unit.cell == unit.goal_target:
        unit.goal = NONE
    elif not _walk(match, index, unit.goal_target):
        # As near as it can get. The order stands only while a moving unit may be all that is in the way.
        for direction in range(4):
            occupant = match.grid[neighbour(match, unit.cell, direction)]
            if occupant >= 0 and is_mobile(match.units[occupant].type):
                return
        if commitments(match, unit)[0] == 0:
            unit.goal = NONE


@inlined
def _hunt(match: Match, index: int) -> None:
    unit = match.units[index]
    found = find_unit(match, unit.goal_target)
    if found == NONE or not sees(unit.owner, match.units[found]):
        unit.goal = NONE
        return
    prey = match.units[found]
    if is_legal(match, unit, ATTACK, prey.x - unit.x, prey.y - unit.y):
        give_order(match, index, PATHFINDER, ATTACK, prey.x - unit.x, prey.y - unit.y)
    else:
        _walk(match, index, prey.cell)


@inlined
def _strike(match: Match, index: int) -> bool:
    """Attack the weakest enemy within range, if there is one. Buildings come last."""
    unit, chosen, least = match.units[index], NONE, ANY_DEPTH
    reach = stats(match.head.table, unit.type).range
    for position in range(match.head.units):
        other = match.units[position]
        if other.owner == 1 - unit.owner and within(other.x - unit.x, other.y - unit.y, reach):
            rank = other.hp + (0 if is_mobile(other.type) else ANY_DEPTH // 2)
            if rank < least:
                chosen, least = position, rank
    prey = match.units[max(chosen, 0)]
    return chosen != NONE and give_order(match, index, PATHFINDER, ATTACK, prey.x - unit.x, prey.y - unit.y)


@inlined
def _advance(match: Match, index: int) -> None:
    unit = match.units[index]
    enemy = nearest(match, unit, 1 - unit.owner, ANY_TYPE)
    x, y = coordinates(match, unit.goal_target)
    if enemy != NONE and distance(unit, match.units[enemy]) <= _CHASE_STEPS:
        _walk(match, index, match.units[enemy].cell)
    elif abs(x - unit.x) + abs(y - unit.y) <= 1:
        unit.goal = GUARD
    else:
        _walk(match, index, unit.goal_target)


@inlined
def _gather(match: Match, index: int) -> None:
    unit = match.units[index]
    if unit.load > 0:
        kind, found = RETURN, nearest(match, unit, unit.owner, BASE)
    else:
        kind, found = HARVEST, find_unit(match, unit.goal_target)
        if found == NONE:
            found = nearest(match, unit, NONE, RESOURCE)
    if found == NONE:
        unit.goal = NONE
        return
    destination = match.units[found]
    if kind == HARVEST:
        unit.goal_target = destination.id
    for direction in range(4):
        if neighbour(match, unit.cell, direction) == destination.cell:
            give_order(match, index, PATHFINDER, kind, direction, 0)
            return
    _walk(match, index, destination.cell)


@inlined
def is_free(match: Match, unit: Any, direction: int, claimed: int) -> bool:
    """Whether a move or a new unit can go that way without a clash."""
    return match.grid[neighbour(match, unit.cell, direction)] == EMPTY and not claimed >> direction & 1
