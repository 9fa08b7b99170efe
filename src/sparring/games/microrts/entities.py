"""The nearest units as a list, for networks with attention, scatter connections or a pointer.

Like the rest of the view, it is centred on the unit that must decide and turned for the second seat.
"""

import numpy as np

from sparring.core.jit import kernel
from sparring.core.protocol import Entities
from sparring.games.microrts.actions import FIRST_ATTACK, facing, nearby_index
from sparring.games.microrts.engine import sees
from sparring.games.microrts.features import ONE
from sparring.games.microrts.orders import known_action
from sparring.games.microrts.state import ATTACK, NONE, Match, distance
from sparring.games.microrts.unit_types import RANGED, stats

_ROWS, _RADIUS = 12, 4
_SIDE = 2 * _RADIUS + 1
_CELL, _ACTION, _OWN, _ENEMY, _X, _Y, _HEALTH, _LOADED, _BUSY_FOR, _TYPE = range(10)
_DOING = _TYPE + RANGED + 1
_WIDTH = _DOING + ATTACK + 1
ENTITIES = Entities(rows=_ROWS, features=_WIDTH - 2, grid=(_SIDE, _SIDE))
_FAR = 1 << 20


@kernel
def list_entities(match: Match, index: int, rows: np.ndarray) -> None:
    """Fill zeros with the units that the side can see, nearest first. The first is the unit itself."""
    unit, passed = match.units[index], -1
    seat, sign = unit.owner, facing(unit.owner)
    for at in range(0, len(rows), _WIDTH):
        nearest = _FAR * _FAR
        for position in range(match.head.units):
            rank = distance(unit, match.units[position]) * _FAR + position
            if passed < rank < nearest and sees(seat, match.units[position]):
                nearest = rank
        if nearest == _FAR * _FAR:
            return
        other, passed = match.units[nearest % _FAR], nearest
        dx, dy = sign * (other.x - unit.x), sign * (other.y - unit.y)
        if abs(dx) <= _RADIUS and abs(dy) <= _RADIUS:
            rows[at + _CELL] = 1 + (dy + _RADIUS) * _SIDE + dx + _RADIUS
        if other.owner == 1 - seat and nearby_index(dx, dy) != NONE:
            rows[at + _ACTION] = 1 + FIRST_ATTACK + nearby_index(dx, dy)
        rows[at + _OWN], rows[at + _ENEMY] = ONE * (other.owner == seat), ONE * (other.owner == 1 - seat)
        rows[at + _X], rows[at + _Y] = 4 * max(-ONE, min(ONE, dx)), 4 * max(-ONE, min(ONE, dy))
        rows[at + _HEALTH] = min(4 * ONE, ONE * other.hp // stats(match.head.table, other.type).hp)
        rows[at + _LOADED], rows[at + _TYPE + other.type] = ONE * (other.load > 0), ONE
        kind, _, _, left = known_action(match, seat, other)
        if 0 <= kind <= ATTACK:
            rows[at + _BUSY_FOR], rows[at + _DOING + kind] = 2 * min(left, 20), ONE
