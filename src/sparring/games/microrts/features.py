"""What an agent sees when one of its units needs an order.

The view is centred on that unit and turned for the second seat, so it has one size on every map. It is int8, with ONE
standing for 1.0, and mostly zeros, which the network skips. Only what the side can see goes in. Changing this layout
makes saved agents unusable: raise `INTERFACE` with it.
"""

from typing import Any

import numpy as np

from sparring.core.jit import inlined
from sparring.games.microrts.actions import NEARBY, NEARBY_COUNT, facing, nearby_index, turned
from sparring.games.microrts.engine import claims_cell, sees
from sparring.games.microrts.orders import known_action
from sparring.games.microrts.paths import first_moves_to, flood, steps_to
from sparring.games.microrts.state import (
    ATTACK,
    HARVEST,
    MOVE,
    NONE,
    PRODUCE,
    STEP_X,
    STEP_Y,
    WALL,
    Match,
    coordinates,
    distance,
    within,
)
from sparring.games.microrts.unit_types import BARRACKS, BASE, RESOURCE, WORKER, is_mobile, stats

INTERFACE = "microrts-unit-view-1"
ONE = 16

# Channels of each nearby cell. Own and enemy units have one for each type.
_IS_WALL, _IS_RESOURCE, _OWN, _ENEMY = 0, 1, 2, 8
_ENEMY_HP, _DAMAGE_COMING, _BUSY_FOR, _ESCAPES, _OWN_CLAIM, _ENEMY_CLAIM, _ENEMY_ARRIVES, _CELL = range(14, 22)
# A listed unit: offset, closeness, cycles busy, heading, type.
_ENEMIES, _FRIENDS, _LISTED = 4, 3, 12
# For staying and for each move: enemies that could hit that cell, those ready first, enemies caught busy, allies.
_PROSPECT = 4
# For each side: its units by type, those being made by type, and six more figures.
_COUNTS, _MAKING, _FRONT, _PRESSURE, _CARRYING, _HARVESTING, _DAMAGED, _SIDE = 0, 6, 12, 13, 14, 15, 16, 18

# Each block starts where the one before it ends.
_CELLS = 0
_OWN_TYPE = _CELLS + NEARBY_COUNT * _CELL
_LOADED, _WOUNDS, _SEAT, _X, _Y, _OWN_DAMAGE_COMING, _HIT_IN, _COLUMN = range(_OWN_TYPE + 6, _OWN_TYPE + 14)
_ROW = _COLUMN + 8
_AGE_RANK = _ROW + 8
_HOME_RANK = _AGE_RANK + 4
_STOCK = _HOME_RANK + 4
_WORKERS = _STOCK + 8
_WORKER_LEAD = _WORKERS + 8
_SOLDIER_LEAD = _WORKER_LEAD + 5
_SIDES = _SOLDIER_LEAD + 5
_GLOBAL = _SIDES + 2 * _SIDE
_ENEMY_STOCK, _OWN_FIELDS, _ENEMY_FIELDS, _LEAD, _CLOCK, _LIST = range(_GLOBAL, _GLOBAL + 6)
_LANDMARKS = _LIST + (_ENEMIES + _FRIENDS) * _LISTED
_ROUTES = _LANDMARKS + 5 * 3
_PROSPECTS = _ROUTES + 2 * 5
OBSERVATION_SIZE = _PROSPECTS + 5 * _PROSPECT

_OPEN_GROUND_SEARCH = 6  # Beyond this many steps, on a map without walls, straight ahead is a good enough route.
_FAR = 1 << 20
_CLOSENESS = 3 * ONE // (2 + np.arange(3 * ONE))  # By distance.
_Four = tuple[int, int, int, int]


@inlined
def _byte(value: float) -> int:
    return int(max(-4 * ONE, min(4 * ONE, value)))


@inlined
def _add(view: np.ndarray, at: int, amount: float) -> None:
    view[at] = _byte(view[at] + amount)


@inlined
def _closeness(unit: Any, other: Any) -> int:
    return _CLOSENESS[min(distance(unit, other), len(_CLOSENESS) - 1)]


@inlined
def _point_at(view: np.ndarray, at: int, unit: Any, other: Any) -> None:
    sign = facing(unit.owner)
    dx, dy = sign * (other.x - unit.x), sign * (other.y - unit.y)
    # Steep near zero, where one cell decides a fight.
    view[at] = _byte(2 * max(-3, min(3, dx)) + 2 * dx)
    view[at + 1] = _byte(2 * max(-3, min(3, dy)) + 2 * dy)
    view[at + 2] = _closeness(unit, other)


@inlined
def observe(match: Match, index: int, view: np.ndarray) -> None:
    for at in range(len(view)):  # A loop compiles to memset; a slice assignment does not.
        view[at] = 0
    unit = match.units[index]
    _describe_nearby(match, unit, view)
    _describe_self(match, index, view)
    _describe_sides(match, unit, view)
    _list_nearest(match, index, view)
    _describe_landmarks(match, unit, view)
    if is_mobile(unit.type):
        _describe_routes(match, unit, view)
        _describe_prospects(match, index, view)


@inlined
def _describe_nearby(match: Match, unit: Any, view: np.ndarray) -> None:
    head, seat, sign = match.head, unit.owner, facing(unit.owner)
    for spot in range(NEARBY_COUNT):
        if match.grid[unit.cell + sign * (NEARBY[spot, 0] + NEARBY[spot, 1] * head.stride)] == WALL:
            view[_CELLS + spot * _CELL + _IS_WALL] = ONE
    for other in match.units[: head.units]:
        if distance(unit, other) > 8 or not sees(seat, other):
            continue
        kind, aim, _, left = known_action(match, seat, other)
        spot = nearby_index(sign * (other.x - unit.x), sign * (other.y - unit.y))
        if spot != NONE:
            at = _CELLS + spot * _CELL
            if other.type == RESOURCE:
                view[at + _IS_RESOURCE] = ONE
            else:
                view[at + (_OWN if other.owner == seat else _ENEMY) + other.type - BASE] = ONE
                if is_mobile(other.type):
                    view[at + _BUSY_FOR] = 2 * min(left, 20)
                if other.owner != seat:
                    view[at + _ENEMY_HP] = _byte(4 * (other.hp - 1))
                    view[at + _ESCAPES] = ONE * (kind == MOVE and left <= stats(head.table, unit.type).attack_time)
        if kind != ATTACK and not claims_cell(kind):
            continue
        x, y = coordinates(match, aim)
        spot = nearby_index(sign * (x - unit.x), sign * (y - unit.y))
        at = _CELLS + spot * _CELL
        if kind == ATTACK:
            damage = stats(head.table, other.type).damage
            if aim == unit.cell:
                _add(view, _OWN_DAMAGE_COMING, ONE * damage / unit.hp)
                view[_HIT_IN] = 4 * left
            elif spot != NONE:
                _add(view, at + _DAMAGE_COMING, ONE * damage / 2)
        elif spot != NONE and other.owner == seat:
            view[at + _OWN_CLAIM] = ONE
        elif spot != NONE:
            view[at + _ENEMY_CLAIM] = ONE
            view[at + _ENEMY_ARRIVES] = 2 * min(left, 20)


@inlined
def _describe_self(match: Match, index: int, view: np.ndarray) -> None:
    head, unit = match.head, match.units[index]
    x, y = (unit.x, unit.y) if unit.owner == 0 else (head.width - 1 - unit.x, head.height - 1 - unit.y)
    view[_OWN_TYPE + unit.type - BASE] = ONE
    view[_LOADED] = ONE * (unit.load > 0)
    view[_WOUNDS] = _byte(ONE - ONE * unit.hp / stats(head.table, unit.type).hp)
    view[_SEAT] = ONE * unit.owner  # Bots are not symmetric, and the first seat wins ties.
    view[_X], view[_Y] = ONE * x // head.width, ONE * y // head.height
    view[_COLUMN + 8 * x // head.width] = view[_ROW + 8 * y // head.height] = ONE
    if unit.type == WORKER:
        # Workers share one policy; their ranks let them take different jobs.
        home_x, home_y = coordinates(match, head.home[unit.owner])
        from_home = abs(unit.x - home_x) + abs(unit.y - home_y)
        older = nearer = 0
        for position in range(head.units):
            other = match.units[position]
            if other.type == WORKER and other.owner == unit.owner:
                older += position < index
                nearer += 2 * (abs(other.x - home_x) + abs(other.y - home_y)) + (position >= index) <= 2 * from_home
        view[_AGE_RANK + min(older, 3)] = view[_HOME_RANK + min(nearer, 3)] = ONE


@inlined
def _describe_sides(match: Match, unit: Any, view: np.ndarray) -> None:
    """Each side's units, work in progress, health and advance; then stocks, fields and the clock."""
    head, seat = match.head, unit.owner
    home_x, home_y = coordinates(match, head.home[seat])
    away_x, away_y = coordinates(match, head.home[1 - seat])
    span = max(1, abs(home_x - away_x) + abs(home_y - away_y))
    stock, lead = head.stock[seat] + 0, 0.0
    workers = worker_lead = soldier_lead = own_fields = enemy_fields = 0
    for other in match.units[: head.units]:
        if not sees(seat, other):
            continue
        to_home, to_away = abs(other.x - home_x) + abs(other.y - home_y), abs(other.x - away_x) + abs(other.y - away_y)
        if other.type == RESOURCE:
            own_fields += other.load * (to_home <= to_away)
            enemy_fields += other.load * (to_home >= to_away)
            continue
        own, kind_stats = other.owner == seat, stats(head.table, other.type)
        at = _SIDES if own else _SIDES + _SIDE
        lead += (1 if own else -1) * kind_stats.cost * other.hp / kind_stats.hp
        workers += own and other.type == WORKER
        worker_lead += (1 if own else -1) * (other.type == WORKER)
        soldier_lead += (1 if own else -1) * (other.type > WORKER)
        _add(view, at + _COUNTS + other.type - BASE, 4 if other.type == WORKER else 8)
        kind, _, product, left = known_action(match, seat, other)
        if kind == PRODUCE:
            stock -= stats(head.table, product).cost * own
            _add(view, at + _MAKING + product - BASE, 8 + ONE - ONE * left / stats(head.table, product).build_time)
        if is_mobile(other.type):
            advance = _byte(max(0, ONE - ONE * (to_away if own else to_home) / span))
            view[at + _FRONT] = max(view[at + _FRONT], advance)
            _add(view, at + _PRESSURE, advance // 3)
            _add(view, at + _CARRYING, 8 * (other.load > 0))
            _add(view, at + _HARVESTING, 8 * (kind == HARVEST))
        else:
            _add(view, at + _DAMAGED + other.type - BASE, ONE - ONE * other.hp / kind_stats.hp)
    view[_STOCK + max(0, min(stock, 7))] = view[_WORKERS + min(workers, 7)] = ONE
    view[_WORKER_LEAD + 2 + max(-2, min(worker_lead, 2))] = view[_SOLDIER_LEAD + 2 + max(-2, min(soldier_lead, 2))] = (
        ONE
    )
    view[_ENEMY_STOCK] = 0 if head.fog else _byte(2 * head.stock[1 - seat])
    view[_OWN_FIELDS], view[_ENEMY_FIELDS] = min(own_fields, 64) // 2, min(enemy_fields, 64) // 2
    view[_LEAD] = _byte(2 * lead)
    view[_CLOCK] = 2 * ONE * head.time // (head.time + 400)


@inlined
def _keep_least(least: _Four, rank: int) -> _Four:
    a, b, c, d = least
    return min(a, rank), min(b, max(a, rank)), min(c, max(b, rank)), min(d, max(c, rank))


@inlined
def _list_nearest(match: Match, index: int, view: np.ndarray) -> None:
    """The closest enemies of any type, then the closest friends that can move."""
    unit, nobody = match.units[index], _FAR * _FAR
    seat = unit.owner
    enemies = friends = (nobody, nobody, nobody, nobody)
    for position in range(match.head.units):
        other = match.units[position]
        rank = distance(unit, other) * _FAR + position
        enemies = _keep_least(enemies, rank if (other.owner == 1 - seat) & sees(seat, other) else nobody)
        is_friend = (other.owner == seat) & is_mobile(other.type) & (position != index)
        friends = _keep_least(friends, rank if is_friend else nobody)
    for entry in range(_ENEMIES + _FRIENDS):
        rank = enemies[entry] if entry < _ENEMIES else friends[entry - _ENEMIES]
        if rank == nobody:
            continue
        other, at = match.units[rank % _FAR], _LIST + entry * _LISTED
        _point_at(view, at, unit, other)
        view[at + 6 + other.type - BASE] = ONE
        kind, aim, _, left = known_action(match, seat, other)
        if is_mobile(other.type):
            view[at + 3] = 2 * min(left, 20)
        if kind == MOVE:
            step = facing(seat) * (aim - other.cell)
            view[at + (4 if abs(step) == 1 else 5)] = ONE if step > 0 else -ONE


@inlined
def _describe_landmarks(match: Match, unit: Any, view: np.ndarray) -> None:
    """Where the nearest field is, and each side's nearest base and barracks."""
    for other in match.units[: match.head.units]:
        if other.type <= BARRACKS and other.cell != unit.cell and sees(unit.owner, other):
            at = _LANDMARKS + 3 * (other.type + 2 * (other.owner == 1 - unit.owner))
            if view[at + 2] == 0 or _closeness(unit, other) > view[at + 2]:
                _point_at(view, at, unit, other)


@inlined
def _closest(match: Match, unit: Any, errand: int, walking: bool) -> tuple[int, int]:
    """Ranks of the closest visible enemy and of the closest stop on an errand: _FAR times the distance, plus the index.

    When `walking`, the distance is the last flood's, and whatever that did not reach comes last.
    """
    enemy = stop = _FAR * _FAR * 2
    for position in range(match.head.units):
        other = match.units[position]
        steps = distance(unit, other)
        if walking:
            walked = steps_to(match, other.cell)
            steps = _FAR + steps if walked == NONE else walked
        rank, hostile, seen = steps * _FAR + position, other.owner == 1 - unit.owner, sees(unit.owner, other)
        enemy = min(enemy, rank if hostile & seen else enemy)
        stop = min(stop, rank if (not hostile) & seen & (other.type == errand) else stop)
    return enemy, stop


@inlined
def _describe_routes(match: Match, unit: Any, view: np.ndarray) -> None:
    """Which moves lead to an enemy, or with none in sight to where they began; and which to a worker's next stop."""
    nobody, away = _FAR * _FAR * 2, match.head.home[1 - unit.owner]
    errand = NONE if unit.type != WORKER else BASE if unit.load > 0 else RESOURCE
    depth = _FAR if match.head.has_walls else _OPEN_GROUND_SEARCH
    enemy, stop = _closest(match, unit, errand, False)
    sought = errand if stop // _FAR <= depth else NONE
    flood(match, unit, depth, 0, away if enemy == nobody else NONE, enemy // _FAR <= depth, sought)
    enemy, stop = _closest(match, unit, errand, True)
    _describe_route(match, unit, away if enemy == nobody else match.units[enemy % _FAR].cell, view, _ROUTES)
    if stop != nobody:
        _describe_route(match, unit, match.units[stop % _FAR].cell, view, _ROUTES + 5)


@inlined
def _describe_route(match: Match, unit: Any, cell: int, view: np.ndarray, at: int) -> None:
    steps, moves = steps_to(match, cell), first_moves_to(match, cell)
    if steps == NONE:
        x, y = coordinates(match, cell)
        steps = max(abs(x - unit.x) + abs(y - unit.y), _OPEN_GROUND_SEARCH + 1)
        moves = (y < unit.y) | (x > unit.x) << 1 | (y > unit.y) << 2 | (x < unit.x) << 3
    for direction in range(4):
        view[at + turned(unit.owner, direction)] = ONE * (moves >> direction & 1)
    view[at + 4] = 4 * ONE // (2 + steps)


@inlined
def _describe_prospects(match: Match, index: int, view: np.ndarray) -> None:
    """Who would strike first if the unit stayed or stepped, with every other unit at the end of its present move."""
    head, unit = match.head, match.units[index]
    seat, own = unit.owner, stats(head.table, unit.type)
    for position in range(head.units):
        other = match.units[position]
        if not is_mobile(other.type) or distance(unit, other) > 6 or position == index or not sees(seat, other):
            continue
        kind, aim, _, left = known_action(match, seat, other)
        x, y = coordinates(match, aim if kind == MOVE else other.cell)
        reach = stats(head.table, other.type).range
        for option in range(5):
            dx, dy, arrival = x - unit.x, y - unit.y, 0
            if option < 4:
                direction = turned(seat, option)
                dx, dy, arrival = dx - STEP_X[direction], dy - STEP_Y[direction], own.move_time
            at = _PROSPECTS + option * _PROSPECT
            if other.owner == seat:
                if within(dx, dy, 2):
                    _add(view, at + 3, ONE // 2)
                continue
            if within(dx, dy, reach):
                _add(view, at, ONE)
                _add(view, at + 1, ONE * (left <= arrival))
            if within(dx, dy, own.range) and left > arrival:
                _add(view, at + 2, ONE)
