"""The rules of microRTS: issue orders, advance the clock, lift the fog.

This follows the Java engine in every detail, its accidents included; docs/reference/microrts.md lists them.
"""

from typing import Any

from sparring.core.jit import inlined, kernel
from sparring.games.microrts.state import (
    ATTACK,
    BEGUN,
    BUILT,
    EMPTY,
    HARVEST,
    MOVE,
    NONE,
    PRODUCE,
    RESOURCE_RETURNED,
    RETURN,
    SLIPPED,
    VALUE_BUILT,
    VALUE_DESTROYED,
    WAIT,
    Match,
    add_unit,
    neighbour,
    put_unit,
    within,
)
from sparring.games.microrts.unit_types import BASE, RESOURCE, WORKER, is_mobile, stats


@inlined
def duration(match: Match, unit: Any, kind: int, a: int, b: int) -> int:
    own = stats(match.head.table, unit.type)
    if kind == WAIT:
        return a
    if kind == PRODUCE:
        return stats(match.head.table, b).build_time
    if kind == ATTACK:
        return own.attack_time
    return own.harvest_time if kind == HARVEST else own.move_time


@inlined
def aim_of(match: Match, unit: Any, kind: int, a: int, b: int) -> int:
    """The cell that a legal action acts on."""
    if kind == WAIT:
        return NONE
    return unit.cell + a + b * match.head.stride if kind == ATTACK else neighbour(match, unit.cell, a)


@inlined
def claims_cell(kind: int) -> bool:
    return (kind == MOVE) | (kind == PRODUCE)


@inlined
def is_legal(match: Match, unit: Any, kind: int, a: int, b: int) -> bool:
    """Legality looks at the board alone, not at the actions in progress."""
    if kind == WAIT:
        return True
    if kind == ATTACK:
        reach = stats(match.head.table, unit.type).range
        if abs(a) > reach or abs(b) > reach or not within(a, b, reach):
            return False
    elif not 0 <= a < 4:
        return False
    occupant = match.grid[aim_of(match, unit, kind, a, b)]
    if kind == MOVE:
        return occupant == EMPTY and is_mobile(unit.type)
    if kind == PRODUCE:
        product = stats(match.head.table, b)
        return occupant == EMPTY and product.maker == unit.type and product.cost <= match.head.stock[unit.owner]
    if occupant < 0:
        return False
    other = match.units[occupant]
    if kind == ATTACK:
        return other.owner == 1 - unit.owner
    if kind == HARVEST:
        return unit.type == WORKER and unit.load == 0 and other.type == RESOURCE
    return unit.type == WORKER and unit.load > 0 and other.type == BASE and other.owner == unit.owner


@inlined
def _become_wait(unit: Any, cycles: int) -> None:
    unit.action, unit.a, unit.b, unit.aim, unit.due = WAIT, cycles, 0, NONE, unit.issued + cycles


@inlined
def _issue(match: Match, index: int, kind: int, a: int, b: int) -> None:
    head, unit = match.head, match.units[index]
    cycles = duration(match, unit, kind, a, b)
    cancelled = not is_legal(match, unit, kind, a, b)
    aim = NONE if cancelled else aim_of(match, unit, kind, a, b)
    if claims_cell(kind) and not cancelled:
        spare = head.stock[unit.owner] - stats(head.table, b).cost if kind == PRODUCE else 0
        for position in range(head.queued):
            other = match.units[match.queue[position]]
            both_build = kind == PRODUCE and other.action == PRODUCE and other.owner == unit.owner
            same_cell = claims_cell(other.action) and other.aim == aim
            if same_cell or (both_build and stats(head.table, other.b).cost > spare):
                cancelled = True
                if other.issued == head.time:
                    cycles = min(cycles, other.due - other.issued)
                    _become_wait(other, cycles)
                else:
                    cycles = -1
    # A busy unit's new action replaces the old one and keeps its place in the queue.
    if unit.action == NONE:
        match.queue[head.queued] = index
        head.queued += 1
    unit.action, unit.a, unit.b, unit.aim, unit.issued, unit.due = kind, a, b, aim, head.time, head.time + cycles
    if cancelled:
        _become_wait(unit, cycles)


@inlined
def _remove(match: Match, unit: Any) -> None:
    unit.removed = True
    match.grid[unit.cell] = EMPTY
    if unit.owner >= 0:
        match.head.alive[unit.owner] -= 1


@inlined
def _hit(match: Match, attacker: Any, victim: Any) -> None:
    table = match.head.table
    damage = min(stats(table, attacker.type).damage, victim.hp)
    victim.hp -= damage
    if victim.owner >= 0:
        kind = stats(table, victim.type)
        match.tally[1 - victim.owner, VALUE_DESTROYED] += kind.cost * damage / kind.hp
    if victim.hp <= 0:
        _remove(match, victim)


@inlined
def _complete(match: Match, index: int) -> None:
    head, unit = match.head, match.units[index]
    if unit.action == WAIT:
        return
    if unit.action == MOVE:
        if not unit.removed:
            match.grid[unit.cell] = EMPTY
            put_unit(match, index, unit.aim)
    elif unit.action == PRODUCE:
        product = stats(head.table, unit.b)
        add_unit(match, unit.b, unit.owner, unit.aim, product.hp)
        head.stock[unit.owner] -= product.cost
        match.tally[unit.owner, BUILT + unit.b] += 1
        match.tally[unit.owner, VALUE_BUILT] += product.cost
    elif match.grid[unit.aim] >= 0:
        other = match.units[match.grid[unit.aim]]
        if unit.action == ATTACK:
            _hit(match, unit, other)
        elif unit.action == HARVEST:
            # Whatever stands there now is harvested, even a unit that walked onto a spent field.
            other.load -= 1
            unit.load = 1
            if other.load <= 0:
                _remove(match, other)
        elif unit.action == RETURN and other.type == BASE:
            head.stock[unit.owner] += unit.load
            match.tally[unit.owner, RESOURCE_RETURNED] += unit.load
            unit.load = 0


@kernel
def _close_ranks(match: Match) -> None:
    """Drop removed units from the list and from the queue, keeping the order of both."""
    head = match.head
    queued = 0
    for position in range(head.queued):
        unit = match.units[match.queue[position]]
        if not unit.removed:
            match.queue[queued] = unit.cell
            queued += 1
    kept = 0
    for index in range(head.units):
        if not match.units[index].removed:
            match.units[kept] = match.units[index]
            match.grid[match.units[kept].cell] = kept
            kept += 1
    for position in range(queued):
        match.queue[position] = match.grid[match.queue[position]]
    head.units, head.queued = kept, queued


@inlined
def play_cycle(match: Match) -> None:
    """Issue the first seat's orders, then the second's; advance the clock; complete what is due, oldest first."""
    head = match.head
    for seat in range(2):
        for position in range(head.orders):
            order = match.orders[position]
            unit = match.units[order.unit]
            if unit.owner == seat and order.kind <= ATTACK and order.source != SLIPPED:
                _issue(match, order.unit, order.kind, order.a, order.b)
            unit.plan = NONE
    head.orders = 0
    head.time += 1
    queued, completed = 0, False
    for position in range(head.queued):
        index = match.queue[position]
        unit = match.units[index]
        if unit.action == PRODUCE and unit.issued == head.time - 1:
            match.tally[unit.owner, BEGUN + unit.b] += 1
        if unit.due <= head.time:
            # A unit that was killed a moment ago still completes its action.
            _complete(match, index)
            unit.action = NONE
            completed = True
        else:
            match.queue[queued] = index
            queued += 1
    head.queued = queued
    if completed:
        for index in range(head.units):
            if match.units[index].removed:
                _close_ranks(match)
                break
        update_vision(match)


@inlined
def update_vision(match: Match) -> None:
    if not match.head.fog:
        return
    units = match.units[: match.head.units]
    for unit in units:
        unit.seen_by = 0
    for watcher in units:
        if watcher.owner >= 0:
            sight = stats(match.head.table, watcher.type).sight
            for unit in units:
                if within(unit.x - watcher.x, unit.y - watcher.y, sight):
                    unit.seen_by |= 1 << watcher.owner


@inlined
def sees(seat: int, unit: Any) -> bool:
    return (unit.seen_by >> seat) & 1 == 1


@inlined
def is_decided(match: Match) -> bool:
    return match.head.alive[0] == 0 or match.head.alive[1] == 0


@inlined
def first_seat_payoff(match: Match) -> float:
    first, second = match.head.alive[0] > 0, match.head.alive[1] > 0
    return 0.5 if first == second else 1.0 if first else 0.0
