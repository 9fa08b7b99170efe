"""An agent's choices under limits: the usual actions, and lasting orders, a look and a longer wait after them.

To aim outside the camera is to move the camera there first, which costs a second order.
"""

from typing import Any

import numpy as np

from sparring.core.jit import inlined, internal
from sparring.games.microrts import features
from sparring.games.microrts.actions import (
    ACTIONS,
    FIRST_MOVE,
    LONG_WAIT,
    LONG_WAIT_CYCLES,
    SHORT_WAIT,
    SHORT_WAIT_CYCLES,
    fill_mask,
    order_for,
    sleep,
)
from sparring.games.microrts.engine import aim_of
from sparring.games.microrts.features import ONE
from sparring.games.microrts.limit_state import LimitState
from sparring.games.microrts.order_budget import click, corner_for, orders_left, record_camera, spend_order
from sparring.games.microrts.orders import ANY_TYPE, give_order, known_action, nearest, set_goal
from sparring.games.microrts.perception import is_in_camera
from sparring.games.microrts.state import (
    ADVANCE,
    ATTACK,
    GATHER,
    GO_TO,
    GUARD,
    NONE,
    PLAYER,
    PRODUCE,
    Match,
    coordinates,
    match_at,
)
from sparring.games.microrts.unit_types import BASE, RESOURCE, WORKER, is_mobile

INTERFACE = "microrts-limited-view-1"
LONGEST_WAIT, LOOK_HERE, DO_GATHER, DO_ADVANCE, DO_GUARD, ALL_ADVANCE, ALL_GUARD, COMMANDS = range(ACTIONS, ACTIONS + 8)
_LONGEST_WAIT_CYCLES = 40
_SAME_TARGET_STEPS = 3

_IS_BOUND, _TIGHTNESS, _SHARE_LEFT, _IN_CAMERA, _TARGET_IN_CAMERA, _ENEMY_UNSEEN, _LEFT = range(7)
_OWN_GOAL = _LEFT + 6
_GOALS = _OWN_GOAL + 4  # How many units have none, gather, advance and guard.
OBSERVATION_SIZE = features.OBSERVATION_SIZE + _GOALS + 4


@inlined
def target_of(view: Match, unit: Any) -> tuple[int, int]:
    """Where the unit would advance: on the nearest enemy known, or else to find one."""
    enemy = nearest(view, unit, 1 - unit.owner, ANY_TYPE)
    return coordinates(view, view.head.home[1 - unit.owner] if enemy == NONE else view.units[enemy].cell)


@inlined
def is_in_army(view: Match, seat: int, unit: Any) -> bool:
    is_building = known_action(view, seat, unit)[0] == PRODUCE
    return unit.owner == seat and is_mobile(unit.type) and unit.goal != GATHER and not is_building


@inlined
def _advances_on(view: Match, unit: Any, x: int, y: int) -> bool:
    if unit.goal != ADVANCE:
        return False
    goal_x, goal_y = coordinates(view, unit.goal_target)
    return abs(goal_x - x) + abs(goal_y - y) <= _SAME_TARGET_STEPS


@internal
def _command_for(view: Match, unit: Any, action: int) -> tuple[int, int, int, int, int]:
    """The order's kind, a and b, and the x and y that it aims at, or NONE."""
    if action < ACTIONS:
        kind, a, b = order_for(view, unit, action)
        if not is_mobile(unit.type):
            return kind, a, b, NONE, NONE
        x, y = coordinates(view, aim_of(view, unit, kind, a, b))
        return kind, a, b, x, y
    if action in (DO_GUARD, ALL_GUARD):
        return GUARD, 0, 0, NONE, NONE
    if action == DO_GATHER:
        x, y = coordinates(view, view.units[nearest(view, unit, NONE, RESOURCE)].cell)
        return GATHER, x, y, x, y
    x, y = target_of(view, unit)
    return ADVANCE, x, y, x, y


@internal
def fill_commands(match: Match, limit_state: LimitState, shown: int, mask: np.ndarray) -> int:
    """Mark what the unit at this place in the view can do, and its seat can afford. Returns the count, waits aside."""
    view = match_at(limit_state.perceived, 0)
    unit = view.units[shown]
    seat, choices = unit.owner, fill_mask(view, unit, mask)
    seat_state = limit_state.seats[match.head.place, seat]
    if not seat_state.bound:
        return choices
    if is_mobile(unit.type):
        x, y = target_of(view, unit)
        mask[DO_ADVANCE], mask[DO_GUARD] = not _advances_on(view, unit, x, y), unit.goal != GUARD
        if unit.type == WORKER and unit.goal != GATHER:
            mask[DO_GATHER] = min(nearest(view, unit, NONE, RESOURCE), nearest(view, unit, seat, BASE)) != NONE
        for other in view.units[: view.head.units]:
            if other.id != unit.id and is_in_army(view, seat, other) and unit.goal != GATHER:
                mask[ALL_ADVANCE] |= not _advances_on(view, other, x, y)
                mask[ALL_GUARD] |= other.goal != GUARD
        mask[LOOK_HERE] = seat_state.has_camera and corner_for(view, seat_state, seat, unit.x, unit.y) != (
            seat_state.camera_x,
            seat_state.camera_y,
        )
    left, choices = orders_left(match, limit_state, seat)[0], 0
    for action in range(FIRST_MOVE, COMMANDS):
        if mask[action] and left < 1 + seat_state.has_camera and action != LOOK_HERE:
            _, _, _, x, y = _command_for(view, unit, action)
            mask[action] = x == NONE or is_in_camera(seat_state, x, y)
        mask[action] &= left > 0
        choices += mask[action]
    mask[LONGEST_WAIT] = True
    return choices


@inlined
def _move_camera(match: Match, limit_state: LimitState, index: int, x: int, y: int, pretend: bool) -> None:
    seat_state = limit_state.seats[match.head.place, match.units[index].owner]
    seat_state.camera_x, seat_state.camera_y = corner_for(match, seat_state, match.units[index].owner, x, y)
    spend_order(match, limit_state, match.units[index].owner)
    if not pretend:
        record_camera(match, seat_state, index, PLAYER)


@internal
def carry_out(match: Match, limit_state: LimitState, shown: int, action: int, pretend: bool) -> None:
    """A replay pretends: the seat pays for the order and its units note it, but the recorded game goes on as it was."""
    view, index = match_at(limit_state.perceived, 0), limit_state.real[shown]
    seen, unit = view.units[shown], match.units[index]
    seat = unit.owner
    seat_state = limit_state.seats[match.head.place, seat]
    if action in (SHORT_WAIT, LONG_WAIT, LONGEST_WAIT):
        cycles = SHORT_WAIT_CYCLES if action == SHORT_WAIT else LONG_WAIT_CYCLES
        sleep(view, seen, unit, _LONGEST_WAIT_CYCLES if action == LONGEST_WAIT else cycles)
        return
    if action == LOOK_HERE:
        _move_camera(match, limit_state, index, unit.x, unit.y, pretend)
        return
    kind, a, b, x, y = _command_for(view, seen, action)
    if x != NONE:
        if not is_in_camera(seat_state, x, y):
            _move_camera(match, limit_state, index, x, y, pretend)
        hit = (x, y) if pretend else click(match, seat_state, x, y)
        if hit != (x, y):
            kind, (a, b) = ADVANCE if kind == ADVANCE else GO_TO, hit
    spend_order(match, limit_state, seat)
    if action >= ALL_ADVANCE:
        for other in range(view.head.units):
            if is_in_army(view, seat, view.units[other]):
                set_goal(match, limit_state.real[other], kind, a, b)
    if pretend:
        unit.goal = NONE
        set_goal(match, index, kind, a, b)
    elif not give_order(match, index, PLAYER, kind, a, b):
        # The field has gone since it was seen, so the click is on bare ground.
        give_order(match, index, PLAYER, GO_TO, a, b)
    if kind > ATTACK:
        seen.goal = unit.goal
        sleep(view, seen, unit, LONG_WAIT_CYCLES)


@inlined
def _goal_number(unit: Any) -> int:
    return 1 if unit.goal == GATHER else 3 if unit.goal == GUARD else 0 if unit.goal == NONE else 2


@internal
def describe_limits(match: Match, limit_state: LimitState, shown: int, observation: np.ndarray) -> None:
    """Add the seat's budget, camera and lasting orders after the usual observation."""
    view = match_at(limit_state.perceived, 0)
    unit, part = view.units[shown], observation[features.OBSERVATION_SIZE : OBSERVATION_SIZE]
    seat = unit.owner
    seat_state = limit_state.seats[match.head.place, seat]
    if not seat_state.bound:
        return
    left, share = orders_left(match, limit_state, seat)
    part[_IS_BOUND] = part[_LEFT + max(0, min(left - 1, 5))] = part[_OWN_GOAL + _goal_number(unit)] = ONE
    part[_SHARE_LEFT] = int(2 * ONE * share)
    for cap in range(seat_state.caps):
        part[_TIGHTNESS] = max(
            part[_TIGHTNESS], min(4 * ONE, 4 * seat_state.cap_cycles[cap] // seat_state.cap_most[cap])
        )
    if seat_state.has_camera:
        part[_IN_CAMERA] = ONE * is_in_camera(seat_state, unit.x, unit.y)
        part[_TARGET_IN_CAMERA] = ONE * is_in_camera(seat_state, *target_of(view, unit))
    part[_ENEMY_UNSEEN] = ONE
    for other in view.units[: view.head.units]:
        if other.owner == 1 - seat:
            part[_ENEMY_UNSEEN] = 0
        elif other.owner == seat and is_mobile(other.type):
            at = _GOALS + _goal_number(other)
            part[at] = min(4 * ONE, part[at] + 4)
