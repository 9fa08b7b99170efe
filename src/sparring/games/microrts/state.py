"""The memory of a batch of matches, laid out for kernels.

Cells are indices into a grid with a border of walls, so that looking around a unit needs no bounds checks. Units
stand in the order of the Java engine's list; an index changes when an earlier unit dies, an `id` never does.
"""

from typing import Any, NamedTuple

import numpy as np

from sparring.core.jit import expanded, inlined, kernel
from sparring.core.protocol import OUTCOME_EVENTS
from sparring.games.microrts.maps import Map
from sparring.games.microrts.rules import Rules
from sparring.games.microrts.unit_types import TYPE_NAMES

BORDER = 3
EMPTY, WALL = -1, -2
NONE = -1
STEP_X = np.array([0, 1, 0, -1])
STEP_Y = np.array([-1, 0, 1, 0])

# Orders have two arguments, a and b. The first six are the engine's actions, with its numbers.
WAIT = 0  # a: cycles
MOVE, HARVEST, RETURN = 1, 2, 3  # a: direction
PRODUCE = 4  # a: direction, b: type
ATTACK = 5  # a, b: the cell, relative to the unit
GO_TO, HUNT, GATHER = 6, 7, 8  # a, b: the cell to go to, or where the enemy or the resource stands
STOP = 9
ADVANCE = 10  # a, b: the cell to go to, fighting on the way
GUARD = 11  # Stand, and strike whatever comes within range.
LOOK = 12  # Not for the unit: the seat's camera moved. a, b: its corner, plus 65,536 times its size

# Where an order came from.
PLAYER = 0
PATHFINDER = 1  # One step of a lasting order.
CHANCE = 2  # The opening, or what happened in place of a slipped order.
SLIPPED = 3  # The player's order, never carried out.

EVENTS = (
    *OUTCOME_EVENTS,
    *(f"{name.lower()}_built" for name in TYPE_NAMES[1:]),
    *(f"{name.lower()}_begun" for name in TYPE_NAMES[1:]),
    *("resource_returned", "value_built", "value_destroyed", "order"),
)
BUILT, BEGUN = EVENTS.index("base_built") - 1, EVENTS.index("base_begun") - 1  # Plus the unit's type.
RESOURCE_RETURNED, VALUE_BUILT, VALUE_DESTROYED, ORDER_GIVEN = range(len(EVENTS) - 4, len(EVENTS))

VACANT, RUNNING, AWAITING_TICK, TICKED = range(4)


def _integers(names: str) -> list[Any]:
    return [(name, np.int32) for name in names.split()]


UNIT = np.dtype(
    _integers("id type owner x y cell hp load removed seen_by")
    + _integers("action a b aim issued due")  # In progress. `aim` is the cell that it acts on.
    + _integers("plan plan_aim plan_type plan_due")  # Ordered this cycle, and hidden from the enemy until the next.
    + _integers("goal goal_target")  # The lasting order, and its cell or unit id.
    + _integers("wake_at surroundings")  # An agent's wait.
)
ORDER = np.dtype(_integers("unit source kind a b"))
HEAD = np.dtype(
    [("random", np.uint64), ("fingerprint", np.uint64), ("slips", np.float64)]
    + _integers("width height stride has_walls table fog max_cycles opening paced recorded")
    + _integers("place status time units queued orders next_id turn cursor asked")
    + [(name, np.int32, (2,)) for name in ("stock", "alive", "player", "home")],
    align=True,
)
LOG_COLUMNS = ("place", "index", "cycle", "seat", "unit", "source", "kind", "a", "b")
ORDERS_PER_UNIT = 4  # Room in one cycle for a lasting order, its step, a slip and one more.


class Arena(NamedTuple):
    """A batch of matches. The last place holds the starting position."""

    heads: np.ndarray
    units: np.ndarray
    grids: np.ndarray
    queues: np.ndarray
    orders: np.ndarray
    tallies: np.ndarray
    search: np.ndarray
    log: np.ndarray  # Row 0 holds the number of rows after it.


class Match(NamedTuple):
    head: Any
    units: np.ndarray
    grid: np.ndarray  # For each cell a unit's index, EMPTY or WALL.
    queue: np.ndarray  # Indices of the units with an action in progress, oldest action first.
    orders: np.ndarray  # This cycle's, not yet issued.
    tally: np.ndarray
    search: np.ndarray  # Working memory for paths, shared by the batch.


def new_arena(rules: Rules, places: int, *, record: bool = False) -> Arena:
    game_map = rules.map
    walls = np.array(list(game_map.terrain)).reshape(game_map.height, game_map.width) == "1"
    grid = np.pad(np.where(walls, WALL, EMPTY), BORDER, constant_values=WALL)
    # Units that die in a cycle keep their slots to its end.
    capacity = 2 * min(int((~walls).sum()), _most_units(game_map)) + 1
    arena = Arena(
        heads=np.zeros(places + 1, HEAD),
        units=np.zeros((places + 1, capacity), UNIT),
        grids=np.zeros((places + 1, grid.size), np.int32),
        queues=np.zeros((places + 1, capacity), np.int32),
        orders=np.zeros((places + 1, capacity * ORDERS_PER_UNIT // 2), ORDER),
        tallies=np.zeros((places + 1, 2, len(EVENTS)), np.float32),
        search=np.zeros((4, grid.size), np.int32),
        log=np.zeros((1 + record * (4096 + capacity * ORDERS_PER_UNIT), len(LOG_COLUMNS)), np.int32),
    )
    arena.grids[-1] = grid.ravel()
    head = arena.heads[-1]
    head["width"], head["height"], head["stride"] = game_map.width, game_map.height, grid.shape[1]
    head["has_walls"], head["stock"], head["recorded"] = walls.any(), game_map.stock, record
    head["table"], head["fog"], head["max_cycles"] = rules.table, rules.fog, rules.max_cycles
    placements = [(TYPE_NAMES.index(unit.type), *unit[1:]) for unit in game_map.units]
    _place_units(arena, np.array(placements, np.int64))
    return arena


def _most_units(game_map: Map) -> int:
    """Every new unit costs at least 1, but each producer can overdraw the stock once."""
    return 2 * (len(game_map.units) + sum(game_map.stock) + sum(unit.resources for unit in game_map.units))


@kernel
def _place_units(arena: Arena, placements: np.ndarray) -> None:
    match = match_at(arena, len(arena.heads) - 1)
    for row in placements:
        owner = row[1]
        unit = match.units[add_unit(match, row[0], owner, cell_at(match, row[2], row[3]), row[5])]
        unit.load = row[4]
        if owner >= 0 and match.head.alive[owner] == 1:
            match.head.home[owner] = unit.cell


@expanded
def match_at(arena: Arena, place: int) -> Match:
    return Match(
        arena.heads[place],
        arena.units[place],
        arena.grids[place],
        arena.queues[place],
        arena.orders[place],
        arena.tallies[place],
        arena.search,
    )


@kernel
def reset(arena: Arena, place: int, seed: int, first_player: int, second_player: int) -> None:
    start = len(arena.heads) - 1
    arena.heads[place] = arena.heads[start]
    match = match_at(arena, place)
    for index in range(match.head.units):
        match.units[index] = arena.units[start, index]
    for cell in range(len(match.grid)):
        match.grid[cell] = arena.grids[start, cell]
    match.tally[:] = 0
    head = match.head
    head.place, head.status, head.random, head.asked = place, RUNNING, seed, NONE
    head.player[0], head.player[1] = first_player, second_player


@kernel
def add_unit(match: Match, unit_type: int, owner: int, cell: int, hp: int) -> int:
    head = match.head
    index = head.units
    unit = match.units[index]
    unit.id, unit.type, unit.owner, unit.hp = head.next_id, unit_type, owner, hp
    unit.load, unit.removed, unit.wake_at, unit.seen_by = 0, 0, 0, 0b11
    unit.action, unit.plan, unit.goal = NONE, NONE, NONE
    put_unit(match, index, cell)
    head.units += 1
    head.next_id += 1
    if owner >= 0:
        head.alive[owner] += 1
    return index


@inlined
def put_unit(match: Match, index: int, cell: int) -> None:
    unit = match.units[index]
    unit.cell = cell
    unit.x, unit.y = coordinates(match, cell)
    match.grid[cell] = index


@inlined
def cell_at(match: Match, x: int, y: int) -> int:
    return (y + BORDER) * match.head.stride + x + BORDER


@inlined
def coordinates(match: Match, cell: int) -> tuple[int, int]:
    row = np.int64(np.uint32(cell) // np.uint32(match.head.stride))  # Unsigned division is much the faster.
    return int(cell - row * match.head.stride - BORDER), int(row - BORDER)


@inlined
def neighbour(match: Match, cell: int, direction: int) -> int:
    return cell + STEP_X[direction] + STEP_Y[direction] * match.head.stride


@inlined
def distance(first: Any, second: Any) -> int:
    """Steps between two units on open ground."""
    return abs(first.x - second.x) + abs(first.y - second.y)


@inlined
def within(dx: int, dy: int, radius: int) -> bool:
    return dx * dx + dy * dy <= radius * radius


@inlined
def find_unit(match: Match, unit_id: int) -> int:
    for index in range(match.head.units):
        if match.units[index].id == unit_id:
            return index
    return NONE


@inlined
def random_below(match: Match, bound: int) -> int:
    """SplitMix64, so that a match's luck depends on its own seed and on nothing else."""
    match.head.random += np.uint64(0x9E3779B97F4A7C15)
    bits = match.head.random
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1)) % bound)
