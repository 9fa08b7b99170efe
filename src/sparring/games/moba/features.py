"""A hero's view, as int8. It is the same size in every size of game, and holds nothing that fog hides from the team.

Deaths and buildings' health are public. An enemy's mana, gold, items and orders are never shown.
"""

import math
from typing import Any

import numpy as np

from sparring.core.jit import inlined, internal
from sparring.games.moba import state as s
from sparring.games.moba import tables as t
from sparring.games.moba.choices import CREEP_RANGE, lane_post
from sparring.games.moba.combat import ability_of, can_cast, power
from sparring.games.moba.engine import is_in_force
from sparring.games.moba.state import NONE, Match, squared, to_ally, to_enemy
from sparring.games.moba.upkeep import is_stunned

INTERFACE = "moba-1"
ONE = 32
_SELF, _ALLY, _FOE, _CREEP, _BUILDING, _LANE, _WHOLE = 50, 8, 19, 8, 10, 10, 10
_CREEPS = s.PREY + 1 + s.STRAGGLERS
ALLIES_AT = _SELF
FOES_AT = ALLIES_AT + (t.MOST_HEROES - 1) * _ALLY
CREEPS_AT = FOES_AT + s.FOES * _FOE
BUILDING_AT = CREEPS_AT + _CREEPS * _CREEP
LANES_AT = BUILDING_AT + _BUILDING
WHOLE_AT = LANES_AT + t.MOST_LANES * _LANE
OBSERVATION_SIZE = WHOLE_AT + _WHOLE
_NEAR, _FAR = 600.0, 2000.0


@inlined
def _put(view: np.ndarray, at: int, value: float) -> int:
    view[at] = int(min(max(value * ONE, -127.0), 127.0))
    return at + 1


@inlined
def _put_offset(view: np.ndarray, at: int, dx: int, dy: int) -> int:
    """Four numbers. Far things keep their direction, and fade in closeness."""
    distance = math.sqrt(dx * dx + dy * dy)
    scale = 2 / (distance + _NEAR)
    _put(view, at, 1.0)
    _put(view, at + 1, dx * scale)
    _put(view, at + 2, dy * scale)
    return _put(view, at + 3, max(0.0, 2 - distance / _NEAR))


@internal
def observe(match: Match, side: int, index: int, view: np.ndarray) -> None:
    """After `choices.find_targets`."""
    view[:] = 0
    _see_self(match, side, index, view)
    _see_heroes(match, side, index, view)
    _see_creeps(match, side, index, view)
    _see_map(match, side, index, view)


@inlined
def _see_self(match: Match, side: int, index: int, view: np.ndarray) -> None:
    head, unit, hero = match.head, match.units[side, index], match.heroes[side, index]
    order = match.orders[side, index, 0]
    _put(view, unit.kind, 1.0)
    _put(view, t.HERO_KINDS + index, 1.0)
    at = _put(view, t.HERO_KINDS + t.MOST_HEROES, unit.x / _FAR)
    at = _put(view, at, unit.y / 1000)
    at = _put(view, at, 2 - 2 * unit.health / unit.most_health)
    at = _put(view, at, max(0.0, 2 - 5 * unit.health / unit.most_health))
    at = _put(view, at, unit.health / 800)
    at = _put(view, at, 4 * unit.hurt / unit.most_health)
    at = _put(view, at, hero.mana / t.KINDS[unit.kind].mana)
    at = _put(view, at, hero.level / 6)
    at = _put(view, at, unit.damage / 100)
    at = _put(view, at, max(0, unit.strikes_at - head.time) / 3)
    at = _put(view, at, is_stunned(unit))
    at = _put(view, at, unit.slowed_until > head.time)
    at = _put(view, at, hero.hasty_until > head.time)
    at = _put(view, at, hero.veiled_until > head.time)
    at = _put(view, at, hero.provokes_until > head.time)
    at = _put(view, at, s.is_at_fountain(head, unit))
    for which in range(t.ABILITIES_EACH):
        at = _put(view, at, can_cast(match, side, index, which))
        at = _put(view, at, max(0, hero.ready_at[which] - head.time) / ability_of(unit, which).cooldown)
    for item in range(len(t.ITEMS)):
        at = _put(view, at, hero.items[item] * t.ITEMS[item].cost / 600)
        at = _put(view, at, hero.wish == item)
    at = _put(view, at, hero.gold / 600)
    at = _put(view, at, hero.wish == NONE)
    if is_in_force(match, side, index):
        _put(view, at + order.kind - 1, 1.0)
        if order.kind == s.WALK:
            _put_offset(view, at + 4, order.x - unit.x, order.y - unit.y)


@inlined
def _is_aimed_at(match: Match, side: int, index: int, kind: int, target: int) -> bool:
    order = match.orders[side, index, 0]
    return order.kind == kind and order.target == target and is_in_force(match, side, index)


@inlined
def _see_heroes(match: Match, side: int, index: int, view: np.ndarray) -> None:
    head, unit, hero = match.head, match.units[side, index], match.heroes[side, index]
    for other in range(head.heroes):
        ally = match.units[side, other]
        if other == index or ally.health <= 0:
            continue
        rank = 0
        for third in range(head.heroes):
            if third != index and match.units[side, third].health > 0:
                rank += (to_ally(unit, match.units[side, third]), third) < (to_ally(unit, ally), other)
        at = _put_offset(view, ALLIES_AT + rank * _ALLY, ally.x - unit.x, ally.y - unit.y)
        at = _put(view, at, 2 - 2 * ally.health / ally.most_health)
        at = _put(view, at, ally.damage / 100)
        at = _put(view, at, 4 * ally.hurt / ally.most_health)
        _put(view, at, match.heroes[side, other].provokes_until > head.time)
    for rank in range(s.FOES):
        other = hero.foes[rank]
        if other == NONE:
            break
        foe = match.units[1 - side, other]
        at = _put_offset(view, FOES_AT + rank * _FOE, -foe.x - unit.x, foe.y - unit.y)
        at = _put(view, at, 2 - 2 * foe.health / foe.most_health)
        at = _put(view, at, foe.health / 800)
        at = _put(view, at, max(0.0, 2 - foe.health / (3 * unit.damage)))
        at = _put(view, at, foe.damage / 100)
        at = _put(view, at, (match.heroes[1 - side, other].level - hero.level) / 2)
        at = _put(view, at, is_stunned(foe) + 0.5 * (foe.slowed_until > head.time))
        at = _put(view, at, to_enemy(unit, foe) <= squared(t.KINDS[unit.kind].reach))
        at = _put(view, at, to_enemy(unit, foe) <= squared(t.KINDS[foe.kind].reach))
        at = _put(view, at, _is_aimed_at(match, side, index, s.STRIKE, other))
        at = _put(view, at, _is_under_a_building(match, 1 - side, foe))
        _put(view, at + foe.kind, 1.0)


@inlined
def _is_under_a_building(match: Match, side: int, unit: Any) -> bool:
    for index in range(match.head.heroes, match.head.first_creep):
        building = match.units[side, index]
        if building.health > 0 and to_ally(unit, building) <= squared(t.KINDS[t.TOWER].reach):
            return True
    return False


@inlined
def _see_creeps(match: Match, side: int, index: int, view: np.ndarray) -> None:
    unit, hero = match.units[side, index], match.heroes[side, index]
    for rank in range(_CREEPS):
        is_own = rank > s.PREY
        other = (
            hero.stragglers[rank - s.PREY - 1] if is_own else hero.prey[rank] if rank < s.PREY else hero.nearest_creep
        )
        if other == NONE:
            continue
        creep = match.units[side if is_own else 1 - side, other]
        dx, dy = (creep.x if is_own else -creep.x) - unit.x, creep.y - unit.y
        at = _put_offset(view, CREEPS_AT + rank * _CREEP, dx, dy)
        at = _put(view, at, max(0.0, 2.5 - creep.health / (2 * unit.damage)))
        at = _put(view, at, creep.health <= unit.damage)
        at = _put(view, at, dx * dx + dy * dy <= squared(t.KINDS[unit.kind].reach))
        _put(view, at, _is_aimed_at(match, side, index, s.DENY if is_own else s.STRIKE, other))


@inlined
def _see_map(match: Match, side: int, index: int, view: np.ndarray) -> None:
    head, unit, hero = match.head, match.units[side, index], match.heroes[side, index]
    allies, enemies = match.units[side], match.units[1 - side]
    attackers, shots, own_near, seen_near = 0, 0, 0, 0
    for other in range(head.heroes, head.used[1 - side]):
        enemy = enemies[other]
        if enemy.health > 0 and enemy.is_seen:
            shots += enemy.target == index and other < head.first_creep
            attackers += enemy.target == index and other >= head.first_creep
            seen_near += other >= head.first_creep and to_enemy(unit, enemy) <= squared(CREEP_RANGE)
    for other in range(head.first_creep, head.used[side]):
        own_near += allies[other].health > 0 and to_ally(unit, allies[other]) <= squared(CREEP_RANGE)
    if hero.building != NONE:
        building = enemies[hero.building]
        at = _put_offset(view, BUILDING_AT, -building.x - unit.x, building.y - unit.y)
        at = _put(view, at, 1 - building.health / building.most_health)
        at = _put(view, at, building.kind == t.ANCIENT)
        at = _put(view, at, building.is_escorted)
        at = _put(view, at, building.target >= head.first_creep)
        at = _put(view, at, to_enemy(unit, building) <= squared(t.KINDS[t.TOWER].reach))
        _put(view, at, _is_aimed_at(match, side, index, s.STRIKE, hero.building))
    for lane in range(head.lanes):
        x, y = lane_post(head, side, lane)
        own_loss, their_loss, friends = 0.0, 0.0, 0
        for rank in range(head.towers):
            own_loss += _lost(allies[s.tower_index(head, lane, rank)]) / head.towers
            their_loss += _lost(enemies[s.tower_index(head, lane, rank)]) / head.towers
        for other in range(head.heroes):
            ally = allies[other]
            friends += other != index and ally.health > 0 and squared(ally.x - x) + squared(ally.y - y) <= 1000 * 1000
        at = _put_offset(view, LANES_AT + lane * _LANE, x - unit.x, y - unit.y)
        at = _put(view, at, x / _FAR)
        at = _put(view, at, head.own_creeps[side, lane] / 6)
        at = _put(view, at, head.seen_creeps[side, lane] / 6)
        at = _put(view, at, own_loss)
        at = _put(view, at, their_loss)
        _put(view, at, friends / 2)
    waiting = 0
    for other in range(head.heroes):
        waiting += (enemies[other].health <= 0) * (match.heroes[1 - side, other].respawns_at - head.time)
    at = _put(view, WHOLE_AT, head.time / (4 * t.MINUTE))
    at = _put(view, at, head.time % t.WAVE_TICKS / t.WAVE_TICKS)
    at = _put(view, at, 2 * _lost(allies[head.heroes]))
    at = _put(view, at, 2 * _lost(enemies[head.heroes]))
    at = _put(view, at, waiting / (15 * t.SECOND))
    at = _put(view, at, shots)
    at = _put(view, at, attackers / 3)
    at = _put(view, at, own_near / 4)
    at = _put(view, at, seen_near / 4)
    _put(view, at, power(hero, ability_of(unit, 0).damage) / 150)


@inlined
def _lost(building: Any) -> float:
    return 1 - building.health / building.most_health
