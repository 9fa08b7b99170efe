"""The memory that limits need for each seat: its limits, the orders that it gave, its camera and what it has seen."""

import math
from typing import NamedTuple

import numpy as np

from sparring.core.limits import MOST_CAPS, Limits
from sparring.games.microrts.rules import SECONDS_PER_CYCLE
from sparring.games.microrts.state import EMPTY, UNIT, WALL, Arena

SECTORS = 4  # Along each side of the map, for scouting.
SEAT = np.dtype(
    [(name, np.int32) for name in ("bound", "delay", "caps", "ring", "given", "has_camera")]
    + [(name, np.int32) for name in ("camera_x", "camera_y", "camera_width", "camera_height")]
    + [(name, np.int32, (MOST_CAPS,)) for name in ("cap_cycles", "cap_most")]
    + [("visited", np.int32, (SECTORS**2,)), ("click_error", np.float32)]
)
SEEN_COUNT, SEEN_STOCK = range(2)


class LimitState(NamedTuple):
    """A seat that is not `bound` has no limits and no lasting orders."""

    seats: np.ndarray  # [places, 2]
    order_cycles: np.ndarray  # [places, 2, ring]: when its latest orders were given, by their number.
    seen: np.ndarray  # [places, 2, ring, units]: by the cycle, what the seat knew of units other than its own.
    seen_heads: np.ndarray  # [places, 2, ring, 2]: how many, and the enemy's stock.
    perceived: Arena  # One match, as a seat perceives it. It is rebuilt for each decision.
    real: np.ndarray  # For each of the seat's own units in the view, its index in the real match.


def new_limit_state(arena: Arena) -> LimitState:
    places, capacity = len(arena.heads) - 1, arena.units.shape[1]
    view = Arena._make([*(array[-1:].copy() for array in arena[:-2]), arena.search, arena.log])
    # Remembered units may have died, so a view can hold more than a match.
    view = view._replace(units=np.zeros((1, 2 * capacity), UNIT))
    view.grids[view.grids != WALL], view.heads["units"] = EMPTY, 0
    seats = np.zeros((places, 2), SEAT)
    seats["ring"] = 1
    seen = np.zeros((places, 2, 2, capacity), UNIT), np.zeros((places, 2, 2, 2), np.int32)
    return LimitState(seats, np.zeros((places, 2, 1), np.int32), *seen, view, np.zeros(2 * capacity, np.int32))


def bind(limit_state: LimitState, places: np.ndarray, seat: int, limits: Limits | None) -> LimitState:
    """Set the limits for the next matches in some places. Returns the same state, or a larger one."""
    record = np.zeros((), SEAT)
    record["bound"], record["ring"] = limits is not None, 1
    if limits is not None:
        head = limit_state.perceived.heads[0]
        record["delay"] = min(math.ceil(round(limits.reaction_seconds / SECONDS_PER_CYCLE, 6)), head["max_cycles"])
        record["caps"], record["click_error"] = len(limits.orders), limits.click_error
        for at, cap in enumerate(limits.orders):
            record["cap_cycles"][at], record["cap_most"][at] = max(round(cap.seconds / SECONDS_PER_CYCLE), 1), cap.most
        record["ring"] += record["cap_most"].max()
        if limits.camera:
            size = np.clip([limits.camera.width, limits.camera.height], 1, [head["width"], head["height"]]).astype(int)
            record["camera_width"], record["camera_height"] = size
            record["has_camera"] = size[0] < head["width"] or size[1] < head["height"]
    limit_state.seats[places, seat] = record
    frames = int(record["delay"]) + 2
    return limit_state._replace(
        order_cycles=_widened(limit_state.order_cycles, int(record["ring"])),
        seen=_widened(limit_state.seen, frames),
        seen_heads=_widened(limit_state.seen_heads, frames),
    )


def _widened(rings: np.ndarray, length: int) -> np.ndarray:
    if length <= rings.shape[2]:
        return rings
    wider = np.zeros((*rings.shape[:2], length, *rings.shape[3:]), rings.dtype)
    wider[:, :, : rings.shape[2]] = rings
    return wider
