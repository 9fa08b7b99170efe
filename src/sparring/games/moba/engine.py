"""One tick: orders land, everyone acts at once, the results are settled, and time moves on."""

from typing import Any

from sparring.core.jit import inlined, internal
from sparring.games.moba import state as s
from sparring.games.moba import tables as t
from sparring.games.moba.combat import ability_of, can_cast, cast, is_deniable, settle, strike
from sparring.games.moba.state import NONE, Match, squared, step_towards, to_ally, to_enemy
from sparring.games.moba.upkeep import is_stunned, keep_up

_LOOKING_AHEAD = 200


@internal
def play_tick(match: Match) -> None:
    head = match.head
    for side in range(2):
        for index in range(head.used[side]):
            unit = match.units[side, index]
            if unit.health <= 0:
                continue
            unit.next_x, unit.next_y = unit.x, unit.y
            if index < head.heroes:
                _obey(match, side, index)
            elif is_stunned(unit):
                continue
            elif unit.target != NONE:
                if _close_in(unit, match.units[1 - side, unit.target], t.KINDS[unit.kind].reach):
                    strike(match, side, index, 1 - side, unit.target)
            elif index >= head.first_creep:
                x = min(unit.x + _LOOKING_AHEAD, head.ancient)
                step_towards(unit, x, s.lane_y(head, unit.lane, x) + unit.offset)
    settle(match)
    head.time += 1
    keep_up(match)


@inlined
def landing_slot(match: Match, tick: int) -> int:
    return 1 + tick % (match.orders.shape[2] - 1)


@inlined
def _close_in(unit: Any, enemy: Any, reach: int) -> bool:
    """Whether it is within reach already."""
    if to_enemy(unit, enemy) <= squared(reach):
        return True
    step_towards(unit, -enemy.x, enemy.y)
    return False


@internal
def _obey(match: Match, side: int, index: int) -> None:
    unit, orders, slot = match.units[side, index], match.orders[side, index], landing_slot(match, match.head.time)
    if orders[slot].kind != NONE:
        orders[0] = orders[slot]
        orders[slot].kind = NONE
    order, reach = orders[0], t.KINDS[unit.kind].reach
    if not is_in_force(match, side, index):
        order.kind = s.IDLE
    if is_stunned(unit):
        return
    if order.kind == s.WALK:
        step_towards(unit, order.x, order.y)
    elif order.kind == s.STRIKE:
        if _close_in(unit, match.units[1 - side, order.target], reach):
            strike(match, side, index, 1 - side, order.target)
    elif order.kind == s.DENY:
        creep = match.units[side, order.target]
        if to_ally(unit, creep) <= squared(reach):
            strike(match, side, index, side, order.target)
        else:
            step_towards(unit, creep.x, creep.y)
    elif order.kind == s.CAST:
        reach = ability_of(unit, order.ability).reach
        if order.target == NONE or _close_in(unit, match.units[1 - side, order.target], reach):
            cast(match, side, index, order.ability, order.target)
            order.kind = s.IDLE


@inlined
def is_in_force(match: Match, side: int, index: int) -> bool:
    """An order ends when it is done, or when its target dies or goes out of sight."""
    unit, order = match.units[side, index], match.orders[side, index, 0]
    if order.kind == s.IDLE:
        return False
    if order.kind == s.WALK:
        return unit.x != order.x or unit.y != order.y
    if order.kind == s.DENY:
        creep = match.units[side, order.target]
        return creep.serial == order.serial and is_deniable(creep)
    if order.kind == s.CAST and not can_cast(match, side, index, order.ability):
        return False
    if order.target == NONE:
        return True
    enemy = match.units[1 - side, order.target]
    return enemy.serial == order.serial and enemy.health > 0 and enemy.is_seen != 0


@internal
def payoff_of(match: Match) -> float:
    """The first side's, or NONE while the game goes on. There are no draws."""
    head = match.head
    first, second = match.units[0, head.heroes].health > 0, match.units[1, head.heroes].health > 0
    if first != second:
        return 1.0 if first else 0.0
    if first and head.time < t.LAST_TICK:
        return NONE
    buildings, gold = 0, 0.0
    for index in range(head.heroes, head.first_creep):
        buildings += match.units[0, index].health - match.units[1, index].health
    for index in range(head.heroes):
        gold += match.tally[0, index, s.GOLD] - match.tally[1, index, s.GOLD]
    is_ahead = buildings > 0 if buildings else gold > 0 if gold else head.random[0] > head.random[1]
    return 1.0 if is_ahead else 0.0
