"""After each tick: who sees whom, whom creeps and buildings attack, and how the lanes stand."""

from sparring.core.jit import inlined, internal
from sparring.games.moba import tables as t
from sparring.games.moba.state import NONE, Match, squared, to_enemy, tower_index

_RANK = 1 << 24  # More than the square of any range: a nearer enemy never comes before one of a better rank.


@internal
def update_sight(match: Match) -> None:
    head = match.head
    for side in range(2):
        _open_buildings(match, side)
        for index in range(head.used[side]):
            unit = match.units[side, index]
            unit.is_seen, unit.is_escorted = unit.kind >= t.TOWER, 0
    for side in range(2):
        for index in range(head.used[side]):
            if match.units[side, index].health > 0:
                _look_around(match, side, index)
    for side in range(2):
        _read_lanes(match, side)


@inlined
def is_lane_open(match: Match, side: int, lane: int) -> bool:
    return match.units[side, tower_index(match.head, lane, match.head.towers - 1)].health <= 0


@inlined
def _open_buildings(match: Match, side: int) -> None:
    """A tower can be hurt once those before it have fallen, and the ancient once any lane has none."""
    head, units = match.head, match.units[side]
    units[head.heroes].is_open = 0
    for lane in range(head.lanes):
        for rank in range(head.towers):
            index = tower_index(head, lane, rank)
            units[index].is_open = rank == 0 or units[index - 1].health <= 0
        if is_lane_open(match, side, lane):
            units[head.heroes].is_open = 1


@inlined
def _look_around(match: Match, side: int, index: int) -> None:
    head, unit, enemies = match.head, match.units[side, index], match.units[1 - side]
    is_creep, is_building = index >= head.first_creep, unit.kind >= t.TOWER
    sight = squared(t.KINDS[unit.kind].sight)
    notice = squared(t.CREEP_NOTICE if is_creep else t.KINDS[unit.kind].reach)
    best, target = 4 * _RANK, NONE
    for other in range(head.first_creep, head.used[1 - side]):
        enemy = enemies[other]
        distance = to_enemy(unit, enemy)
        if enemy.health > 0 and distance <= sight:
            enemy.is_seen = 1
            unit.is_escorted |= distance <= squared(t.ESCORT)
            if distance <= notice and _RANK + distance < best:
                best, target = _RANK + distance, other
    for other in range(head.first_creep):
        enemy = enemies[other]
        distance = to_enemy(unit, enemy)
        if enemy.health <= 0 or distance > sight or not enemy.is_open:
            continue
        rank = 2
        if other < head.heroes:
            hero = match.heroes[1 - side, other]
            if hero.veiled_until > head.time:
                continue
            enemy.is_seen = 1
            rank = 0 if is_building and hero.provokes_until > head.time else 2
        if distance <= notice and rank * _RANK + distance < best:
            best, target = rank * _RANK + distance, other
    unit.target = target if index >= head.heroes else NONE


@inlined
def _read_lanes(match: Match, side: int) -> None:
    head = match.head
    for lane in range(head.lanes):
        head.front[side, lane], head.threat[side, lane] = -head.ancient, head.ancient
        head.own_creeps[side, lane] = head.seen_creeps[side, lane] = 0
    for index in range(head.heroes + 1, head.used[side]):
        unit = match.units[side, index]
        if unit.health > 0:
            head.front[side, unit.lane] = max(head.front[side, unit.lane], unit.x)
            head.own_creeps[side, unit.lane] += index >= head.first_creep
    for index in range(head.first_creep, head.used[1 - side]):
        enemy = match.units[1 - side, index]
        if enemy.health > 0 and enemy.is_seen:
            head.threat[side, enemy.lane] = min(head.threat[side, enemy.lane], -enemy.x)
            head.seen_creeps[side, enemy.lane] += 1
