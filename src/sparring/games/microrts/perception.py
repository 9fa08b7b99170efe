"""What a seat perceives: its own units as they are, and everything else late, remembered, or as dots on a minimap.

An agent's observation, its mask and the moments at which it is asked all come from this view, never from the match.
"""

from typing import Any

from sparring.core.jit import inlined, internal
from sparring.games.microrts.engine import sees
from sparring.games.microrts.limit_state import SECTORS, SEEN_COUNT, SEEN_STOCK, LimitState
from sparring.games.microrts.state import (
    EMPTY,
    MOVE,
    NONE,
    PRODUCE,
    WALL,
    Match,
    cell_at,
    coordinates,
    match_at,
    put_unit,
    within,
)
from sparring.games.microrts.unit_types import BASE, RESOURCE, WORKER, is_mobile, stats

_MEMORY_CYCLES = 60  # For units that move. Buildings and fields are remembered until their place is seen empty.
_USUAL_FIELD = 20
_BOTH_SEATS = 0b11


@inlined
def is_in_camera(seat_state: Any, x: int, y: int) -> bool:
    inside = (
        0 <= x - seat_state.camera_x < seat_state.camera_width
        and 0 <= y - seat_state.camera_y < seat_state.camera_height
    )
    return inside or not seat_state.has_camera


@inlined
def has_limited_view(match: Match, seat_state: Any) -> bool:
    """Whether the seat's view can differ from the match."""
    return seat_state.delay > 0 or seat_state.has_camera != 0 or match.head.fog != 0


@inlined
def _is_watched(match: Match, seat: int, ghost: Any) -> bool:
    for unit in match.units[: match.head.units]:
        if unit.owner == seat and within(unit.x - ghost.x, unit.y - ghost.y, stats(match.head.table, unit.type).sight):
            return True
    return False


@internal
def remember_sightings(match: Match, limit_state: LimitState, seat: int) -> None:
    """Add this cycle to what the seat knows. Lists stay in order of id. A unit's `wake_at` is when it was last seen."""
    head, seat_state = match.head, limit_state.seats[match.head.place, seat]
    frame, earlier = head.time % (seat_state.delay + 2), (head.time + seat_state.delay + 1) % (seat_state.delay + 2)
    known, old = limit_state.seen[head.place, seat, frame], limit_state.seen[head.place, seat, earlier]
    remembered = limit_state.seen_heads[head.place, seat, earlier, SEEN_COUNT] if head.fog and head.time else 0
    count = ghosts = 0
    for index in range(head.units + 1):
        unit, is_past_end = match.units[min(index, head.units - 1)], index == head.units
        if not is_past_end and (unit.owner == seat or not sees(seat, unit)):
            if unit.owner == seat and head.fog:
                seat_state.visited[unit.y * SECTORS // head.height * SECTORS + unit.x * SECTORS // head.width] = (
                    head.time + 1
                )
            continue
        while ghosts < remembered and (is_past_end or old[ghosts].id <= unit.id):
            ghost = old[ghosts]
            ghosts += 1
            is_stale = is_mobile(ghost.type) and head.time - ghost.wake_at > _MEMORY_CYCLES
            is_hidden = (is_past_end or ghost.id != unit.id) and not _is_watched(match, seat, ghost)
            if is_hidden and not is_stale and count < len(known):
                known[count] = ghost
                known[count].action = NONE
                count += 1
        if not is_past_end and count < len(known):
            known[count] = unit
            known[count].wake_at = head.time
            count += 1
    limit_state.seen_heads[head.place, seat, frame, SEEN_COUNT] = count
    limit_state.seen_heads[head.place, seat, frame, SEEN_STOCK] = head.stock[1 - seat]


@internal
def perceive(match: Match, limit_state: LimitState, seat: int) -> None:
    """Rebuild `limit_state.perceived` for the seat."""
    view, head, seat_state = match_at(limit_state.perceived, 0), match.head, limit_state.seats[match.head.place, seat]
    for unit in view.units[: view.head.units]:
        view.grid[unit.cell] = EMPTY
    limit_state.perceived.heads[0] = head
    view.head.units = enemies = at = 0
    frame = max(head.time - seat_state.delay, 0) % (seat_state.delay + 2)
    known, count = (
        limit_state.seen[head.place, seat, frame],
        limit_state.seen_heads[head.place, seat, frame, SEEN_COUNT],
    )
    if has_limited_view(match, seat_state):
        view.head.stock[1 - seat] = limit_state.seen_heads[head.place, seat, frame, SEEN_STOCK]
    else:
        known, count = match.units, head.units
    for index in range(head.units + 1):
        is_past_end = index == head.units
        if not is_past_end and match.units[index].owner != seat:
            continue
        while at < count and (is_past_end or known[at].id < match.units[index].id):
            if known[at].owner != seat:
                enemies += _add_other(view, match, seat_state, seat, known[at])
            at += 1
        if not is_past_end:
            view.units[view.head.units], limit_state.real[view.head.units] = match.units[index], index
            view.grid[match.units[index].cell] = view.head.units
            view.head.units += 1
    if head.fog and not enemies:
        view.head.home[1 - seat] = _place_to_scout(match, seat_state, seat)


@inlined
def _is_free(view: Match, match: Match, seat: int, cell: int) -> bool:
    occupant = match.grid[cell]
    return view.grid[cell] == EMPTY and (occupant < 0 or match.units[occupant].owner != seat)


@inlined
def _add_other(view: Match, match: Match, seat_state: Any, seat: int, seen: Any) -> bool:
    """Returns whether an enemy was added."""
    index = view.head.units
    view.units[index] = seen
    unit, cell = view.units[index], seen.cell
    unit.seen_by, unit.plan, unit.goal = _BOTH_SEATS, NONE, NONE
    if not is_in_camera(seat_state, unit.x, unit.y):
        # A minimap shows whose it is, and whether it is a building.
        unit.type = RESOURCE if unit.type == RESOURCE else WORKER if is_mobile(unit.type) else BASE
        unit.hp, unit.action = stats(view.head.table, unit.type).hp, NONE
        unit.load = _USUAL_FIELD if unit.type == RESOURCE else 0
    if unit.action != NONE and unit.due <= view.head.time:
        # What was seen under way can be expected to have ended.
        if unit.action == MOVE and _is_free(view, match, seat, unit.aim):
            cell = unit.aim
        unit.action, unit.due = PRODUCE if unit.action == PRODUCE else NONE, view.head.time
    if not _is_free(view, match, seat, cell):
        return False
    put_unit(view, index, cell)
    view.head.units += 1
    return unit.owner >= 0


@inlined
def _place_to_scout(match: Match, seat_state: Any, seat: int) -> int:
    """Where the enemy began; once the seat has been there, the part of the map that it has left alone longest."""
    head, best = match.head, match.head.home[1 - seat]
    x, y = coordinates(match, best)
    oldest = seat_state.visited[y * SECTORS // head.height * SECTORS + x * SECTORS // head.width]
    for turn in range(SECTORS**2):
        sector = turn if seat else SECTORS**2 - 1 - turn
        row, column = divmod(sector, SECTORS)
        cell = cell_at(
            match, (2 * column + 1) * head.width // (2 * SECTORS), (2 * row + 1) * head.height // (2 * SECTORS)
        )
        if seat_state.visited[sector] < oldest and match.grid[cell] != WALL:
            best, oldest = cell, seat_state.visited[sector]
    return best
