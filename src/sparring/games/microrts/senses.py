"""What a seat perceives: its own units as they are, and everything else late, remembered, or as dots on a minimap.

An agent's observation, its mask and the moments at which it is asked all come from this view, never from the match.
"""

from typing import Any

from sparring.core.jit import inlined, internal
from sparring.games.microrts.engine import sees
from sparring.games.microrts.minds import SECTORS, SEEN_COUNT, SEEN_STOCK, Minds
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
def is_in_camera(mind: Any, x: int, y: int) -> bool:
    inside = 0 <= x - mind.camera_x < mind.camera_width and 0 <= y - mind.camera_y < mind.camera_height
    return inside or not mind.has_camera


@inlined
def is_veiled(match: Match, mind: Any) -> bool:
    """Whether the seat's view can differ from the match."""
    return mind.delay > 0 or mind.has_camera != 0 or match.head.fog != 0


@inlined
def _is_watched(match: Match, seat: int, ghost: Any) -> bool:
    for unit in match.units[: match.head.units]:
        if unit.owner == seat and within(unit.x - ghost.x, unit.y - ghost.y, stats(match.head.table, unit.type).sight):
            return True
    return False


@internal
def take_in(match: Match, minds: Minds, seat: int) -> None:
    """Add this cycle to what the seat knows. Lists stay in order of id. A unit's `wake_at` is when it was last seen."""
    head, mind = match.head, minds.seats[match.head.place, seat]
    frame, earlier = head.time % (mind.delay + 2), (head.time + mind.delay + 1) % (mind.delay + 2)
    known, old = minds.seen[head.place, seat, frame], minds.seen[head.place, seat, earlier]
    remembered = minds.seen_heads[head.place, seat, earlier, SEEN_COUNT] if head.fog and head.time else 0
    count = ghosts = 0
    for index in range(head.units + 1):
        unit, is_past_end = match.units[min(index, head.units - 1)], index == head.units
        if not is_past_end and (unit.owner == seat or not sees(seat, unit)):
            if unit.owner == seat and head.fog:
                mind.visited[unit.y * SECTORS // head.height * SECTORS + unit.x * SECTORS // head.width] = head.time + 1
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
    minds.seen_heads[head.place, seat, frame, SEEN_COUNT] = count
    minds.seen_heads[head.place, seat, frame, SEEN_STOCK] = head.stock[1 - seat]


@internal
def perceive(match: Match, minds: Minds, seat: int) -> None:
    """Rebuild `minds.picture` for the seat."""
    view, head, mind = match_at(minds.picture, 0), match.head, minds.seats[match.head.place, seat]
    for unit in view.units[: view.head.units]:
        view.grid[unit.cell] = EMPTY
    minds.picture.heads[0] = head
    view.head.units = enemies = at = 0
    frame = max(head.time - mind.delay, 0) % (mind.delay + 2)
    known, count = minds.seen[head.place, seat, frame], minds.seen_heads[head.place, seat, frame, SEEN_COUNT]
    if is_veiled(match, mind):
        view.head.stock[1 - seat] = minds.seen_heads[head.place, seat, frame, SEEN_STOCK]
    else:
        known, count = match.units, head.units
    for index in range(head.units + 1):
        is_past_end = index == head.units
        if not is_past_end and match.units[index].owner != seat:
            continue
        while at < count and (is_past_end or known[at].id < match.units[index].id):
            if known[at].owner != seat:
                enemies += _add_other(view, match, mind, seat, known[at])
            at += 1
        if not is_past_end:
            view.units[view.head.units], minds.real[view.head.units] = match.units[index], index
            view.grid[match.units[index].cell] = view.head.units
            view.head.units += 1
    if head.fog and not enemies:
        view.head.home[1 - seat] = _place_to_scout(match, mind, seat)


@inlined
def _is_free(view: Match, match: Match, seat: int, cell: int) -> bool:
    occupant = match.grid[cell]
    return view.grid[cell] == EMPTY and (occupant < 0 or match.units[occupant].owner != seat)


@inlined
def _add_other(view: Match, match: Match, mind: Any, seat: int, seen: Any) -> bool:
    """Returns whether an enemy was added."""
    index = view.head.units
    view.units[index] = seen
    unit, cell = view.units[index], seen.cell
    unit.seen_by, unit.plan, unit.goal = _BOTH_SEATS, NONE, NONE
    if not is_in_camera(mind, unit.x, unit.y):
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
def _place_to_scout(match: Match, mind: Any, seat: int) -> int:
    """Where the enemy began; once the seat has been there, the part of the map that it has left alone longest."""
    head, best = match.head, match.head.home[1 - seat]
    x, y = coordinates(match, best)
    oldest = mind.visited[y * SECTORS // head.height * SECTORS + x * SECTORS // head.width]
    for turn in range(SECTORS**2):
        sector = turn if seat else SECTORS**2 - 1 - turn
        row, column = divmod(sector, SECTORS)
        cell = cell_at(
            match, (2 * column + 1) * head.width // (2 * SECTORS), (2 * row + 1) * head.height // (2 * SECTORS)
        )
        if mind.visited[sector] < oldest and match.grid[cell] != WALL:
            best, oldest = cell, mind.visited[sector]
    return best
