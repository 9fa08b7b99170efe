"""A person's orders: what a right click means, and production that waits until it can begin."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from sparring.core.jit import kernel
from sparring.core.settings import Settings
from sparring.games.microrts.engine import sees
from sparring.games.microrts.orders import commitments, give_order, is_free, is_idle, set_goal
from sparring.games.microrts.state import (
    ADVANCE,
    GATHER,
    GO_TO,
    GUARD,
    HUNT,
    NONE,
    PLAYER,
    PRODUCE,
    Arena,
    cell_at,
    find_unit,
    match_at,
    neighbour,
)
from sparring.games.microrts.unit_types import RESOURCE, TABLES, TYPE_NAMES, WORKER, is_mobile, stats

_Number = Annotated[int, Field(ge=0, lt=1 << 30)]
_KINDS = {"click": GO_TO, "advance": ADVANCE, "guard": GUARD}
_LONGEST_QUEUE = 5


class MouseOrder(Settings):
    kind: Literal["click", "advance", "guard", "make"]
    units: list[_Number] = Field(max_length=4096)  # Ids.
    x: _Number = 0
    y: _Number = 0
    product: Literal["Base", "Barracks", "Worker", "Light", "Heavy", "Ranged"] = "Worker"


class Mouse:
    def __init__(self, arena: Arena, seat: int) -> None:
        self._arena, self._seat = arena, seat
        self.queues: dict[int, list[tuple[int, int, int]]] = {}  # By unit id: the product, and where a worker puts it.

    def give(self, order: MouseOrder) -> None:
        head = self._arena.heads[0]
        own = self._own_types()
        units = [unit for unit in dict.fromkeys(order.units) if unit in own]
        if order.x >= head["width"] or order.y >= head["height"]:
            return
        if order.kind != "make":
            movers = [unit for unit in units if own[unit] >= WORKER]
            self.queues = {unit: queue for unit, queue in self.queues.items() if unit not in movers}
            _send(self._arena, np.array(movers, np.int64), _KINDS[order.kind], order.x, order.y)
            return
        product = TYPE_NAMES.index(order.product)
        makers = [unit for unit in units if own[unit] == TABLES["maker"][0, product]]
        if makers:
            maker = min(makers, key=lambda unit: len(self.queues.get(unit, ())))
            if own[maker] == WORKER:
                self.queues[maker] = []
                _send(self._arena, np.array([maker]), GO_TO, order.x, order.y)
            self.queues[maker] = [*self.queues.get(maker, ()), (product, order.x, order.y)][:_LONGEST_QUEUE]

    def carry_on(self) -> None:
        """Call before each cycle."""
        own = self._own_types()
        for unit, queue in self.queues.items():
            if unit in own and _make(self._arena, unit, *queue[0]):
                queue.pop(0)
        self.queues = {unit: queue for unit, queue in self.queues.items() if queue and unit in own}
        _post_guards(self._arena, self._seat)

    def _own_types(self) -> dict[int, int]:
        units = self._arena.units[0, : self._arena.heads["units"][0]]
        return dict(units[units["owner"] == self._seat][["id", "type"]].tolist())


@kernel
def _send(arena: Arena, ids: np.ndarray, asked: int, x: int, y: int) -> None:
    """One order for the group. A click hunts an enemy, sends workers to a field, and otherwise moves."""
    match, is_given = match_at(arena, 0), False
    occupant = match.grid[cell_at(match, x, y)]
    for unit_id in ids:
        index, kind = find_unit(match, unit_id), asked
        unit, other = match.units[index], match.units[max(occupant, 0)]
        if kind == GO_TO and occupant >= 0 and sees(unit.owner, other):
            is_work = other.type == RESOURCE and unit.type == WORKER
            kind = HUNT if other.owner == 1 - unit.owner else GATHER if is_work else GO_TO
        if is_given:
            set_goal(match, index, kind, x, y)
        else:
            is_given = give_order(match, index, PLAYER, kind, x, y)


@kernel
def _make(arena: Arena, unit_id: int, product: int, x: int, y: int) -> bool:
    """Begin, if the unit is idle and has the stock and the room. A worker must be at the site."""
    match = match_at(arena, 0)
    index = find_unit(match, unit_id)
    unit = match.units[index]
    claimed, stock = commitments(match, unit)
    if not is_idle(unit) or stock < stats(match.head.table, product).cost:
        return False
    site = cell_at(match, x, y)
    anywhere = not is_mobile(unit.type) or site == unit.cell
    for turn in range(4):
        # Towards the enemy first, out of the harvesters' way.
        direction = (turn + 1 + 2 * unit.owner) % 4
        suits = anywhere or site == neighbour(match, unit.cell, direction)
        if suits and is_free(match, unit, direction, claimed):
            return give_order(match, index, PLAYER, PRODUCE, direction, product)
    return False


@kernel
def _post_guards(arena: Arena, seat: int) -> None:
    """People expect an idle unit to defend itself."""
    match = match_at(arena, 0)
    for index in range(match.head.units):
        if match.units[index].owner == seat and match.units[index].goal == NONE:
            set_goal(match, index, GUARD, 0, 0)
