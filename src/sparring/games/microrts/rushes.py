"""Scripted rushes: keep one worker harvesting, make one type of fighter, and send each at the nearest enemy.

They give the same orders as any other player, mostly lasting ones, and see no more than their side does.
"""

from typing import Any

from sparring.core.jit import inlined, kernel
from sparring.games.microrts.actions import turned
from sparring.games.microrts.orders import ANY_TYPE, commitments, give_order, is_free, is_idle, known_action, nearest
from sparring.games.microrts.state import (
    GATHER,
    GO_TO,
    HUNT,
    NONE,
    PLAYER,
    PRODUCE,
    Match,
    coordinates,
    distance,
    neighbour,
    random_below,
)
from sparring.games.microrts.unit_types import BARRACKS, BASE, HEAVY, LIGHT, RANGED, RESOURCE, WORKER, stats

RUSHES = {"worker_rush": WORKER, "light_rush": LIGHT, "heavy_rush": HEAVY, "ranged_rush": RANGED}


@kernel
def play_rush(match: Match, seat: int, fighter: int) -> None:
    harvester = NONE
    for index in range(match.head.units):
        unit = match.units[index]
        if unit.owner != seat:
            continue
        if unit.type == WORKER and harvester == NONE:
            harvester = index
        if not is_idle(unit):
            continue
        if unit.type == BASE:
            if fighter == WORKER or not _has(match, seat, WORKER):
                _produce(match, index, WORKER)
        elif unit.type == BARRACKS:
            if fighter != WORKER:
                _produce(match, index, fighter)
        elif index != harvester or not _run_economy(match, index, fighter):
            _fight(match, index)


@kernel
def _has(match: Match, seat: int, unit_type: int) -> bool:
    """Whether the side has such a unit, or one on the way."""
    for unit in match.units[: match.head.units]:
        kind, _, product, _ = known_action(match, seat, unit)
        if unit.owner == seat and (unit.type == unit_type or (kind == PRODUCE and product == unit_type)):
            return True
    return False


@kernel
def _produce(match: Match, index: int, product: int) -> bool:
    """Start a unit on the free side that is farthest from the fields, out of the harvester's way."""
    unit = match.units[index]
    claimed, stock = commitments(match, unit)
    if stock < stats(match.head.table, product).cost:
        return False
    found = nearest(match, unit, NONE, RESOURCE)
    field = match.units[index if found == NONE else found]
    best, farthest = NONE, -1
    for turn in range(4):
        direction = turned(unit.owner, turn)
        x, y = coordinates(match, neighbour(match, unit.cell, direction))
        gap = abs(x - field.x) + abs(y - field.y)
        if is_free(match, unit, direction, claimed) and gap > farthest:
            best, farthest = direction, gap
    return best != NONE and give_order(match, index, PLAYER, PRODUCE, best, product)


@inlined
def _run_economy(match: Match, index: int, fighter: int) -> bool:
    """Build what is missing, or harvest. Returns False if the worker should fight instead."""
    unit = match.units[index]
    if not _has(match, unit.owner, BASE):
        return _produce(match, index, BASE)
    enemy = nearest(match, unit, 1 - unit.owner, ANY_TYPE)
    if enemy != NONE and distance(unit, match.units[enemy]) == 1:
        return False
    if fighter != WORKER and not _has(match, unit.owner, BARRACKS) and _produce(match, index, BARRACKS):
        return True
    if unit.goal == GATHER:
        return True
    field = nearest(match, unit, NONE, RESOURCE)
    return field != NONE and _send(match, index, GATHER, match.units[field])


@inlined
def _send(match: Match, index: int, kind: int, target: Any) -> bool:
    return give_order(match, index, PLAYER, kind, target.x, target.y)


@inlined
def _fight(match: Match, index: int) -> None:
    head, unit = match.head, match.units[index]
    enemy = nearest(match, unit, 1 - unit.owner, ANY_TYPE)
    if enemy != NONE:
        if unit.goal != HUNT or unit.goal_target != match.units[enemy].id:
            _send(match, index, HUNT, match.units[enemy])
    elif unit.goal != GO_TO:
        # Under fog: try where the enemy started, and from there anywhere.
        x, y = coordinates(match, head.home[1 - unit.owner])
        if abs(x - unit.x) + abs(y - unit.y) <= 2 or random_below(match, 3) == 0:
            x, y = random_below(match, head.width), random_below(match, head.height)
        give_order(match, index, PLAYER, GO_TO, x, y)
