"""An agent's choices for one idle unit, and the order that each stands for.

The second seat sees the board turned by 180 degrees, and its actions are turned with it. An agent's wait is not given
to the engine: the unit stays idle, and is asked again when the time is up or something changes nearby.
"""

from typing import Any

import numpy as np

from sparring.core.jit import inlined, kernel
from sparring.games.microrts.engine import is_legal
from sparring.games.microrts.orders import commitments, give_order, is_free
from sparring.games.microrts.state import (
    ATTACK,
    HARVEST,
    MOVE,
    NONE,
    PRODUCE,
    RETURN,
    Match,
    random_below,
)
from sparring.games.microrts.unit_types import BASE, RANGED, WORKER, is_mobile, stats

REACH = 3
# The cells within the longest weapon's range, nearest first: 4 at one step, 12 within two.
_NEARBY = sorted(
    ((dx, dy) for dy in range(-REACH, REACH + 1) for dx in range(-REACH, REACH + 1) if 0 < dx**2 + dy**2 <= REACH**2),
    key=lambda offset: offset[0] ** 2 + offset[1] ** 2,
)
NEARBY = np.array(_NEARBY)
NEARBY_COUNT = len(_NEARBY)
_NEARBY_INDEX = np.full((2 * REACH + 1, 2 * REACH + 1), NONE)
_NEARBY_INDEX[NEARBY[:, 1] + REACH, NEARBY[:, 0] + REACH] = range(NEARBY_COUNT)

SHORT_WAIT, LONG_WAIT = 0, 1
FIRST_MOVE = 2
HARVEST_ACTION, RETURN_ACTION = 6, 7
FIRST_PRODUCE = 8  # Four directions for each type from Base to Ranged.
FIRST_ATTACK = FIRST_PRODUCE + 4 * RANGED
ACTIONS = FIRST_ATTACK + NEARBY_COUNT
SHORT_WAIT_CYCLES, LONG_WAIT_CYCLES = 2, 10
# For heads in order: the kind of action, then what to produce, and last the direction, the target or the delay.
PATHS = (
    *[("wait",)] * 2,
    *[("move",)] * 4,
    *[()] * 2,
    *(("produce", str(product)) for product in range(BASE, RANGED + 1) for _ in range(4)),
    *[("attack",)] * NEARBY_COUNT,
)


@inlined
def facing(seat: int) -> int:
    """The sign that turns an offset on the board into the seat's view, and back."""
    return 1 - 2 * seat


@inlined
def turned(seat: int, direction: int) -> int:
    return direction ^ (2 * seat)


@inlined
def nearby_index(dx: int, dy: int) -> int:
    return _NEARBY_INDEX[dy + REACH, dx + REACH] if abs(dx) <= REACH and abs(dy) <= REACH else NONE


@inlined
def _nearby_occupant(match: Match, unit: Any, spot: int) -> int:
    return match.grid[unit.cell + facing(unit.owner) * (NEARBY[spot, 0] + NEARBY[spot, 1] * match.head.stride)]


@kernel
def fill_mask(match: Match, unit: Any, mask: np.ndarray) -> int:
    """Mark what the unit can do without a clash that its side could foresee. Returns the count, waits aside."""
    for action in range(len(mask)):
        mask[action] = False
    claimed, stock = commitments(match, unit)
    table, seat = match.head.table, unit.owner
    for direction in range(4):
        if is_free(match, unit, direction, claimed):
            mask[FIRST_MOVE + turned(seat, direction)] = is_mobile(unit.type)
            for product in range(BASE, RANGED + 1):
                if stats(table, product).maker == unit.type and stats(table, product).cost <= stock:
                    mask[FIRST_PRODUCE + 4 * (product - BASE) + turned(seat, direction)] = True
        elif unit.type == WORKER and is_legal(match, unit, RETURN if unit.load > 0 else HARVEST, direction, 0):
            mask[RETURN_ACTION if unit.load > 0 else HARVEST_ACTION] = True
    if is_mobile(unit.type):
        for spot in range(NEARBY_COUNT if unit.type == RANGED else 4):
            occupant = _nearby_occupant(match, unit, spot)
            mask[FIRST_ATTACK + spot] = occupant >= 0 and match.units[occupant].owner == 1 - seat
    choices = 0
    for action in range(ACTIONS):
        choices += mask[action]
    mask[SHORT_WAIT] = mask[LONG_WAIT] = True
    return choices


@inlined
def _surroundings(match: Match, unit: Any) -> int:
    """A hash of what should end a wait. All of it lies within the unit's own sight."""
    state = 0 if is_mobile(unit.type) else match.head.stock[unit.owner]
    for spot in range(NEARBY_COUNT if unit.type == RANGED else 12 if is_mobile(unit.type) else 4):
        occupant = _nearby_occupant(match, unit, spot)
        detail = 0
        if occupant >= 0:
            other = match.units[occupant]
            if other.owner == 1 - unit.owner:
                detail = other.type + 8 * (other.aim if other.action == MOVE else 0)
            elif spot < 4 and unit.goal == NONE:
                detail = 7
        state = (state * 1000003 + detail) & 0x7FFFFFFF
    return state


@inlined
def is_awake(match: Match, unit: Any) -> bool:
    return unit.wake_at <= match.head.time or unit.surroundings != _surroundings(match, unit)


@inlined
def sleep(view: Match, seen: Any, unit: Any, cycles: int) -> None:
    """`seen` is the unit in the view that its seat has of the match."""
    unit.wake_at, unit.surroundings = view.head.time + cycles, _surroundings(view, seen)


@kernel
def take_action(match: Match, index: int, action: int, source: int) -> None:
    unit = match.units[index]
    if action < FIRST_MOVE:
        sleep(match, unit, unit, SHORT_WAIT_CYCLES if action == SHORT_WAIT else LONG_WAIT_CYCLES)
    else:
        kind, a, b = order_for(match, unit, action)
        give_order(match, index, source, kind, a, b)


@inlined
def order_for(match: Match, unit: Any, action: int) -> tuple[int, int, int]:
    """The engine's kind, a and b for an action other than a wait."""
    seat = unit.owner
    kind, a, b = MOVE, 0, 0
    if action < HARVEST_ACTION:
        a = turned(seat, action - FIRST_MOVE)
    elif action < FIRST_PRODUCE:
        kind = HARVEST if action == HARVEST_ACTION else RETURN
        for direction in range(4):
            a = turned(seat, direction)
            if is_legal(match, unit, kind, a, b):
                break
    elif action < FIRST_ATTACK:
        kind, a, b = PRODUCE, turned(seat, (action - FIRST_PRODUCE) % 4), BASE + (action - FIRST_PRODUCE) // 4
    else:
        offset = NEARBY[action - FIRST_ATTACK]
        kind, a, b = ATTACK, facing(seat) * offset[0], facing(seat) * offset[1]
    return kind, a, b


@kernel
def action_for(seat: int, kind: int, a: int, b: int) -> int:
    """The agent's action for an engine action other than a wait; NONE if there is none."""
    if kind == ATTACK:
        spot = nearby_index(facing(seat) * a, facing(seat) * b)
        return NONE if spot == NONE else FIRST_ATTACK + spot
    if not 0 <= a < 4:
        return NONE
    if kind == PRODUCE:
        return FIRST_PRODUCE + 4 * (b - BASE) + turned(seat, a) if b >= BASE else NONE
    return FIRST_MOVE + turned(seat, a) if kind == MOVE else HARVEST_ACTION if kind == HARVEST else RETURN_ACTION


@kernel
def random_order(match: Match, unit: Any, mask: np.ndarray) -> int:
    """One of the unit's legal actions other than waiting, each as likely; NONE if it can only wait."""
    choices = fill_mask(match, unit, mask)
    if choices > 0:
        skip = random_below(match, choices)
        for action in range(FIRST_MOVE, ACTIONS):
            skip -= mask[action]
            if skip < 0:
                return action
    return NONE
