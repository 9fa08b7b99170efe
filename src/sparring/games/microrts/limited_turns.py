"""An agent's turn in a game with limits or fog, where it is asked about what it perceives."""

import numpy as np

from sparring.core.jit import inlined, internal, kernel
from sparring.games.microrts import commands
from sparring.games.microrts.actions import LONG_WAIT, is_awake
from sparring.games.microrts.entities import list_entities
from sparring.games.microrts.features import observe
from sparring.games.microrts.hands import corner_for, orders_left, record_camera
from sparring.games.microrts.minds import Minds
from sparring.games.microrts.orders import ANY_TYPE, is_idle, nearest
from sparring.games.microrts.senses import is_veiled, perceive, take_in
from sparring.games.microrts.state import CHANCE, NONE, Arena, Match, coordinates, distance, match_at
from sparring.games.microrts.unit_types import is_mobile

_URGENT_STEPS = 4
_SECOND_PASS = 1 << 20


@kernel
def begin(arena: Arena, minds: Minds, place: int, pretend: bool) -> None:
    match = match_at(arena, place)
    for seat in range(2):
        mind = minds.seats[place, seat]
        mind.given = 0
        mind.visited[:] = 0
        take_in(match, minds, seat)
        if mind.has_camera:
            mind.camera_x, mind.camera_y = corner_for(match, mind, seat, *coordinates(match, match.head.home[seat]))
            if not pretend and match.head.alive[seat]:
                record_camera(match, mind, match.grid[match.head.home[seat]], CHANCE)


@inlined
def after_cycle(match: Match, minds: Minds) -> None:
    for seat in range(2):
        mind = minds.seats[match.head.place, seat]
        minds.totals[match.head.place, seat, (match.head.time - 1) % mind.span] = mind.given
        if is_veiled(match, mind) and match.head.units:
            take_in(match, minds, seat)


@inlined
def is_urgent(view: Match, shown: int) -> bool:
    unit = view.units[shown]
    enemy = nearest(view, unit, 1 - unit.owner, ANY_TYPE)
    return enemy != NONE and distance(unit, view.units[enemy]) <= _URGENT_STEPS


@inlined
def shown_as(minds: Minds, match: Match, index: int) -> int:
    """The place in the view of one of the seat's own units."""
    return minds.picture.grids[0, match.units[index].cell]


@internal
def next_to_ask(match: Match, minds: Minds, mask: np.ndarray) -> int:
    """Under a cap, buildings and units near the enemy are asked first. With no orders left, nobody is."""
    head, view = match.head, match_at(minds.picture, 0)
    seat, is_fresh = head.turn, False
    if orders_left(match, minds, seat)[0] <= 0:
        return NONE
    has_two_passes = minds.seats[head.place, seat].caps > 0
    for start in range(head.cursor // _SECOND_PASS * _SECOND_PASS, (1 + has_two_passes) * _SECOND_PASS, _SECOND_PASS):
        for index in range(max(head.cursor - start, 0), head.units):
            unit = match.units[index]
            if unit.owner != seat or not is_idle(unit):
                continue
            if not is_fresh:
                perceive(match, minds, seat)
                is_fresh = True
            shown = shown_as(minds, match, index)
            if not is_awake(view, view.units[shown]):
                continue
            if has_two_passes and (not is_mobile(unit.type) or is_urgent(view, shown)) != (start == 0):
                continue
            if commands.fill_commands(match, minds, shown, mask) > 0:
                head.cursor = start + index + 1
                return index
            commands.carry_out(match, minds, shown, LONG_WAIT, False)
    return NONE


@internal
def show(match: Match, minds: Minds, index: int, observation: np.ndarray) -> None:
    """The view must be the seat's."""
    view, shown = match_at(minds.picture, 0), shown_as(minds, match, index)
    observe(view, shown, observation)
    commands.describe_means(match, minds, shown, observation)
    list_entities(view, shown, observation[commands.OBSERVATION_SIZE :])


@internal
def answer(match: Match, minds: Minds, index: int, action: int) -> None:
    perceive(match, minds, match.head.turn)
    commands.carry_out(match, minds, shown_as(minds, match, index), action, False)
    if action == commands.LOOK_HERE:
        match.head.cursor = 0
