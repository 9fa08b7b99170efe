"""An agent's turn in a game with limits or fog, where it is asked about what it perceives."""

import numpy as np

from sparring.core.jit import inlined, internal, kernel
from sparring.games.microrts import commands
from sparring.games.microrts.actions import LONG_WAIT, is_awake
from sparring.games.microrts.entities import list_entities
from sparring.games.microrts.features import observe
from sparring.games.microrts.limit_state import LimitState
from sparring.games.microrts.order_budget import corner_for, orders_left, record_camera
from sparring.games.microrts.orders import ANY_TYPE, is_idle, nearest
from sparring.games.microrts.perception import has_limited_view, perceive, remember_sightings
from sparring.games.microrts.state import CHANCE, NONE, Arena, Match, coordinates, distance, match_at
from sparring.games.microrts.unit_types import is_mobile

_URGENT_STEPS = 4
_SECOND_PASS = 1 << 20


@kernel
def begin(arena: Arena, limit_state: LimitState, place: int, pretend: bool) -> None:
    match = match_at(arena, place)
    for seat in range(2):
        seat_state = limit_state.seats[place, seat]
        seat_state.given = 0
        seat_state.visited[:] = 0
        remember_sightings(match, limit_state, seat)
        if seat_state.has_camera:
            seat_state.camera_x, seat_state.camera_y = corner_for(
                match, seat_state, seat, *coordinates(match, match.head.home[seat])
            )
            if not pretend and match.head.alive[seat]:
                record_camera(match, seat_state, match.grid[match.head.home[seat]], CHANCE)


@inlined
def after_cycle(match: Match, limit_state: LimitState) -> None:
    for seat in range(2):
        seat_state = limit_state.seats[match.head.place, seat]
        if has_limited_view(match, seat_state) and match.head.units:
            remember_sightings(match, limit_state, seat)


@inlined
def is_urgent(view: Match, shown: int) -> bool:
    unit = view.units[shown]
    enemy = nearest(view, unit, 1 - unit.owner, ANY_TYPE)
    return enemy != NONE and distance(unit, view.units[enemy]) <= _URGENT_STEPS


@inlined
def shown_as(limit_state: LimitState, match: Match, index: int) -> int:
    """The place in the view of one of the seat's own units."""
    return limit_state.perceived.grids[0, match.units[index].cell]


@internal
def next_to_ask(match: Match, limit_state: LimitState, mask: np.ndarray) -> int:
    """Under a cap, buildings and units near the enemy are asked first. With no orders left, nobody is."""
    head, view = match.head, match_at(limit_state.perceived, 0)
    seat, is_fresh = head.turn, False
    if orders_left(match, limit_state, seat)[0] <= 0:
        return NONE
    has_two_passes = limit_state.seats[head.place, seat].caps > 0
    for start in range(head.cursor // _SECOND_PASS * _SECOND_PASS, (1 + has_two_passes) * _SECOND_PASS, _SECOND_PASS):
        for index in range(max(head.cursor - start, 0), head.units):
            unit = match.units[index]
            if unit.owner != seat or not is_idle(unit):
                continue
            if not is_fresh:
                perceive(match, limit_state, seat)
                is_fresh = True
            shown = shown_as(limit_state, match, index)
            if not is_awake(view, view.units[shown]):
                continue
            if has_two_passes and (not is_mobile(unit.type) or is_urgent(view, shown)) != (start == 0):
                continue
            if commands.fill_commands(match, limit_state, shown, mask) > 0:
                head.cursor = start + index + 1
                return index
            commands.carry_out(match, limit_state, shown, LONG_WAIT, False)
    return NONE


@internal
def show(match: Match, limit_state: LimitState, index: int, observation: np.ndarray) -> None:
    """The view must be the seat's."""
    view, shown = match_at(limit_state.perceived, 0), shown_as(limit_state, match, index)
    observe(view, shown, observation)
    commands.describe_limits(match, limit_state, shown, observation)
    list_entities(view, shown, observation[commands.OBSERVATION_SIZE :])


@internal
def answer(match: Match, limit_state: LimitState, index: int, action: int) -> None:
    perceive(match, limit_state, match.head.turn)
    commands.carry_out(match, limit_state, shown_as(limit_state, match, index), action, False)
    if action == commands.LOOK_HERE:
        match.head.cursor = 0
