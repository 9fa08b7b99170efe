"""What a hero can choose to do, and the order that each choice gives.

Targets are chosen by rank among those that the team sees. An order names the unit itself, so it still means the same
one when it lands.
"""

from typing import Any

import numpy as np

from sparring.core.jit import inlined, internal
from sparring.core.order_caps import orders_left
from sparring.games.moba import state as s
from sparring.games.moba import tables as t
from sparring.games.moba.combat import ability_of, can_cast, is_deniable
from sparring.games.moba.engine import landing_slot
from sparring.games.moba.state import NONE, Match, squared, to_ally, to_enemy

AIMED_FOES = 3
_AIMS = AIMED_FOES + 1  # An ability's last aim is the weakest creep, or nothing if it needs none.
_STEP_X = np.array([300, 212, 0, -212, -300, -212, 0, 212])
_STEP_Y = np.roll(_STEP_X, 2)

CARRY_ON, STAND, GO_HOME, STEP = range(4)
GO_TO_LANE = STEP + len(_STEP_X)
ATTACK_FOE = GO_TO_LANE + t.MOST_LANES
ATTACK_PREY = ATTACK_FOE + AIMED_FOES
ATTACK_NEAREST = ATTACK_PREY + s.PREY
ATTACK_BUILDING = ATTACK_NEAREST + 1
DENY = ATTACK_BUILDING + 1
CAST = DENY + s.STRAGGLERS
WISH = CAST + t.ABILITIES_EACH * _AIMS
ACTIONS = WISH + len(t.ITEMS)

CREEP_RANGE, FOE_RANGE, BUILDING_RANGE = 900, 1200, 1200
_CASTING_WALK = 300  # An ability may be aimed this far beyond its reach.
_BEHIND_THE_FRONT = 250


@inlined
def _rank(listed: np.ndarray, keys: np.ndarray, index: int, key: int) -> None:
    """Put `index` in a short list that is sorted by key."""
    for at in range(len(listed)):
        if listed[at] == NONE or key < keys[at]:
            for later in range(len(listed) - 1, at, -1):
                listed[later], keys[later] = listed[later - 1], keys[later - 1]
            listed[at], keys[at] = index, key
            return


@internal
def find_targets(match: Match, side: int, index: int, keys: np.ndarray) -> None:
    """`keys` is working memory."""
    head, unit, hero = match.head, match.units[side, index], match.heroes[side, index]
    hero.foes[:] = NONE
    hero.prey[:] = NONE
    hero.stragglers[:] = NONE
    hero.nearest_creep = hero.building = NONE
    to_creep, to_building = squared(CREEP_RANGE) + 1, 1 << 40
    for other in range(head.used[1 - side]):
        enemy = match.units[1 - side, other]
        if enemy.health <= 0 or not enemy.is_seen or not enemy.is_open:
            continue
        distance = to_enemy(unit, enemy)
        if other < head.heroes:
            _rank(hero.foes, keys, other, distance)
        elif other < head.first_creep:
            if distance < to_building:
                hero.building, to_building = other, distance
        elif distance <= squared(CREEP_RANGE):
            _rank(hero.prey, keys, other, enemy.health)
            if distance < to_creep:
                hero.nearest_creep, to_creep = other, distance
    for other in range(head.first_creep, head.used[side]):
        creep = match.units[side, other]
        if creep.health > 0 and to_ally(unit, creep) <= squared(CREEP_RANGE):
            _rank(hero.stragglers, keys, other, creep.health)


@inlined
def can_wish(hero: Any, item: int) -> bool:
    owned = 0
    for count in hero.items:
        owned += count
    return hero.wish == NONE and owned < t.ITEM_SLOTS and hero.items[item] < t.ITEMS[item].most


@inlined
def _is_near(match: Match, side: int, index: int, target: int, length: int) -> bool:
    return target != NONE and to_enemy(match.units[side, index], match.units[1 - side, target]) <= squared(length)


@inlined
def _has_an_order_left(match: Match, side: int, index: int) -> bool:
    head, times, given = match.head, match.order_ticks[side, index], match.heroes[side, index].orders_given
    lengths, most = head.cap_ticks[side, : head.caps[side]], head.cap_most[side, : head.caps[side]]
    return orders_left(lengths, most, times, given, head.time)[0] > 0


@internal
def mark_legal(match: Match, side: int, index: int, mask: np.ndarray) -> None:
    """A hero with no item in mind must choose one. Gold is then spent on it as soon as there is enough."""
    unit, hero = match.units[side, index], match.heroes[side, index]
    mask[:] = False
    if not _has_an_order_left(match, side, index):
        mask[CARRY_ON] = True
        return
    must_wish = False
    for item in range(len(t.ITEMS)):
        mask[WISH + item] = can_wish(hero, item)
        must_wish |= mask[WISH + item]
    if must_wish:
        return
    mask[: GO_TO_LANE + match.head.lanes] = True
    for rank in range(AIMED_FOES):
        mask[ATTACK_FOE + rank] = _is_near(match, side, index, hero.foes[rank], FOE_RANGE)
    for rank in range(s.PREY):
        mask[ATTACK_PREY + rank] = hero.prey[rank] != NONE
    mask[ATTACK_NEAREST] = hero.nearest_creep != NONE
    mask[ATTACK_BUILDING] = _is_near(match, side, index, hero.building, BUILDING_RANGE)
    for rank in range(s.STRAGGLERS):
        mask[DENY + rank] = hero.stragglers[rank] != NONE and is_deniable(match.units[side, hero.stragglers[rank]])
    for which in range(t.ABILITIES_EACH):
        if can_cast(match, side, index, which):
            reach = ability_of(unit, which).reach
            for aim in range(_AIMS):
                target = hero.foes[aim] if aim < AIMED_FOES else hero.prey[0]
                is_aimable = _is_near(match, side, index, target, reach + _CASTING_WALK)
                mask[casting(which, aim)] = is_aimable if reach else aim == AIMED_FOES


@inlined
def casting(which: int, aim: int) -> int:
    return CAST + which * _AIMS + aim


@inlined
def lane_post(head: Any, side: int, lane: int) -> tuple[int, int]:
    """Just behind where the side's creeps, or else its buildings, meet the enemy's."""
    x = min(head.front[side, lane], head.threat[side, lane]) - _BEHIND_THE_FRONT
    return x, s.lane_y(head, lane, x)


@internal
def give(match: Match, side: int, index: int, action: int) -> None:
    """The action must be legal. Its order lands after the side's delay."""
    head, unit, hero = match.head, match.units[side, index], match.heroes[side, index]
    head.fingerprint = head.fingerprint * np.uint64(0x100000001B3) + np.uint64(action)
    if action == CARRY_ON:
        return
    if head.caps[side]:
        match.order_ticks[side, index, hero.orders_given] = head.time
    hero.orders_given += 1
    match.tally[side, index, s.ORDER_GIVEN] += 1
    if action >= WISH:
        hero.wish = action - WISH
        return
    order = match.orders[side, index, landing_slot(match, head.time + head.delay[side])]
    order.target = NONE
    if action == STAND:
        order.kind = s.IDLE
    elif action < ATTACK_FOE:
        x, y = s.fountain_x(head), 0
        if action >= GO_TO_LANE:
            x, y = lane_post(head, side, action - GO_TO_LANE)
        elif action >= STEP:
            x, y = unit.x + _STEP_X[action - STEP], unit.y + _STEP_Y[action - STEP]
        order.kind = s.WALK
        order.x, order.y = min(max(x, s.fountain_x(head)), head.ancient), min(max(y, -head.width), head.width)
    elif action < DENY:
        order.kind, order.target = s.STRIKE, _attacked(hero, action)
    elif action < CAST:
        order.kind, order.target = s.DENY, hero.stragglers[action - DENY]
    else:
        order.kind = s.CAST
        order.ability, aim = divmod(action - CAST, _AIMS)
        if ability_of(unit, order.ability).reach:
            order.target = hero.foes[aim] if aim < AIMED_FOES else hero.prey[0]
    if order.target != NONE:
        order.serial = match.units[side if order.kind == s.DENY else 1 - side, order.target].serial


@inlined
def _attacked(hero: Any, action: int) -> int:
    if action < ATTACK_PREY:
        return hero.foes[action - ATTACK_FOE]
    if action < ATTACK_NEAREST:
        return hero.prey[action - ATTACK_PREY]
    return hero.nearest_creep if action == ATTACK_NEAREST else hero.building
