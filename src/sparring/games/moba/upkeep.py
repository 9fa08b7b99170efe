"""What comes with time: waves, income, purchases, levels, healing and respawns. And the first position."""

from typing import Any

import numpy as np

from sparring.core.jit import inlined, internal, kernel
from sparring.games.moba import state as s
from sparring.games.moba import tables as t
from sparring.games.moba.combat import earn
from sparring.games.moba.sight import is_lane_open, update_sight
from sparring.games.moba.state import NONE, Arena, Match, match_at

_ABREAST, _SCATTER, _SLINGER_BEHIND = 90, 60, 200


@kernel
def reset(arena: Arena, place: int, kinds: np.ndarray, seeds: np.ndarray) -> None:
    """Both sides get heroes of these kinds. `seeds` has one for each side's generator."""
    match = match_at(arena, place)
    head = match.head
    head.status, head.time, head.serials, head.fingerprint = s.STARTED, 0, 0, seeds[0]
    match.tally[:] = 0
    for side in range(2):
        head.random[side], head.used[side] = seeds[side], head.first_creep
        for index in range(head.heroes):
            _recruit(match, side, index, kinds[index])
        _place(match, side, head.heroes, t.ANCIENT, -head.ancient, 0)
        for lane in range(head.lanes):
            for rank in range(head.towers):
                index, x = s.tower_index(head, lane, rank), -head.tower_x[rank]
                _place(match, side, index, t.TOWER, x, s.lane_y(head, lane, x))
                match.units[side, index].lane = lane
    keep_up(match)


@inlined
def _place(match: Match, side: int, index: int, kind: int, x: int, y: int) -> None:
    unit = match.units[side, index]
    match.head.serials += 1
    unit.kind, unit.x, unit.y, unit.serial = kind, x, y, match.head.serials
    unit.health = unit.most_health = t.KINDS[kind].health
    unit.damage, unit.is_open, unit.target, unit.lane, unit.offset = t.KINDS[kind].damage, 1, NONE, 0, 0
    unit.strikes_at = unit.stunned_until = unit.slowed_until = unit.harm = unit.healing = unit.blow = unit.hurt = 0


@inlined
def _recruit(match: Match, side: int, index: int, kind: int) -> None:
    hero = match.heroes[side, index]
    hero.level, hero.gold, hero.wish = 1, t.FIRST_GOLD, NONE
    hero.experience = hero.orders_given = 0
    hero.ready_at[:] = 0
    hero.items[:] = 0
    _revive(match, side, index, kind)


@inlined
def _revive(match: Match, side: int, index: int, kind: int) -> None:
    hero = match.heroes[side, index]
    _place(match, side, index, kind, s.fountain_x(match.head), 0)
    hero.mana = t.KINDS[kind].mana
    hero.hasty_until = hero.veiled_until = hero.provokes_until = hero.is_retreating = 0
    for order in match.orders[side, index]:
        order.kind = NONE
    match.orders[side, index, 0].kind = s.IDLE


@internal
def keep_up(match: Match) -> None:
    head = match.head
    for side in range(2):
        if head.time % t.WAVE_TICKS == 0:
            for lane in range(head.lanes):
                _send_wave(match, side, lane)
        for index in range(head.heroes):
            _tend(match, side, index)
        while head.used[side] > head.first_creep and match.units[side, head.used[side] - 1].health <= 0:
            head.used[side] -= 1
        for index in range(head.used[side]):
            unit = match.units[side, index]
            speed = t.KINDS[unit.kind].speed
            if index < head.heroes:
                speed += match.heroes[side, index].items[t.BOOTS] * t.ITEMS[t.BOOTS].speed
            speed = speed // 2 if unit.slowed_until > head.time else speed
            unit.speed = NONE if unit.stunned_until > head.time else speed
    update_sight(match)


@inlined
def is_stunned(unit: Any) -> bool:
    """As the tick began. `stunned_until` may already hold what the other side has done in it."""
    return unit.speed == NONE


@internal
def _send_wave(match: Match, side: int, lane: int) -> None:
    head, index = match.head, match.head.first_creep
    strength = 100 + t.GROWTH_A_MINUTE * head.time // t.MINUTE
    strength += t.GROWTH_IN_AN_OPEN_LANE * is_lane_open(match, 1 - side, lane)
    for number in range(len(t.WAVE)):
        while index < head.used[side] and match.units[side, index].health > 0:
            index += 1
        if index == match.units.shape[1]:
            return
        kind = t.WAVE[number]
        x = -head.ancient + s.random_below(head, side, _SCATTER) - _SLINGER_BEHIND * (kind == t.SLINGER)
        offset = (
            (number - 1) * _ABREAST * (kind == t.SOLDIER) + s.random_below(head, side, _SCATTER + 1) - _SCATTER // 2
        )
        _place(match, side, index, kind, x, offset)
        creep = match.units[side, index]
        creep.health = creep.most_health = creep.health * strength // 100
        creep.damage, creep.lane, creep.offset = creep.damage * strength // 100, lane, offset
        head.used[side] = max(head.used[side], index + 1)


@internal
def _tend(match: Match, side: int, index: int) -> None:
    head, unit, hero = match.head, match.units[side, index], match.heroes[side, index]
    is_new_second = head.time > 0 and head.time % t.SECOND == 0
    if is_new_second:
        earn(match, side, index, t.GOLD_A_SECOND)
    if hero.wish != NONE and hero.gold >= t.ITEMS[hero.wish].cost:
        hero.gold -= t.ITEMS[hero.wish].cost
        hero.items[hero.wish] += 1
        match.tally[side, index, s.ITEM_BOUGHT] += 1
        match.tally[side, index, s.RELIC_BOUGHT] += hero.wish == t.RELIC
        hero.wish = NONE
    while hero.level < len(t.LEVELS) and hero.experience >= t.LEVELS[hero.level]:
        hero.level += 1
    if unit.health <= 0:
        if head.time < hero.respawns_at:
            return
        _revive(match, side, index, unit.kind)
    kind = t.KINDS[unit.kind]
    most = kind.health + kind.health_a_level * (hero.level - 1)
    unit.damage = kind.damage + kind.damage_a_level * (hero.level - 1)
    for item in range(len(t.ITEMS)):
        most += hero.items[item] * t.ITEMS[item].health
        unit.damage += hero.items[item] * t.ITEMS[item].damage
    unit.health, unit.most_health = unit.health + most - unit.most_health, most
    if is_new_second:
        is_astray = abs(unit.y - s.lane_y(head, index % head.lanes, unit.x)) > t.VERGE
        match.tally[side, index, s.OUT_OF_LANE] += is_astray and head.time <= t.LANING_TICKS
        charms, is_home = hero.items[t.CHARM] * t.ITEMS[t.CHARM].regeneration, s.is_at_fountain(head, unit)
        health = t.HEALTH_A_SECOND + charms * t.CHARM_HEALTH + is_home * most // t.FOUNTAIN_PART
        mana = t.MANA_A_SECOND + charms * t.CHARM_MANA + is_home * kind.mana // t.FOUNTAIN_PART
        unit.health, hero.mana = min(unit.health + health, most), min(hero.mana + mana, kind.mana)
