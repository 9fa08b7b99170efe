"""What a seat's orders cost, and where they land: the budget, the camera and click error."""

import math
from typing import Any

from sparring.core import order_caps
from sparring.core.jit import inlined
from sparring.games.microrts.limit_state import LimitState
from sparring.games.microrts.orders import append_order
from sparring.games.microrts.state import LOOK, ORDER_GIVEN, PLAYER, Match, random_below

_MILLION = 1_000_000


@inlined
def orders_left(match: Match, limit_state: LimitState, seat: int) -> tuple[int, float]:
    """How many more the seat may give in this cycle, and the least share that is left of any cap."""
    own, times = limit_state.seats[match.head.place, seat], limit_state.order_cycles[match.head.place, seat]
    return order_caps.orders_left(
        own.cap_cycles[: own.caps], own.cap_most[: own.caps], times[: own.ring], own.given, match.head.time
    )


@inlined
def spend_order(match: Match, limit_state: LimitState, seat: int) -> None:
    own, times = limit_state.seats[match.head.place, seat], limit_state.order_cycles[match.head.place, seat]
    # A ring that is lengthened for another match would move this one's orders, so each seat keeps its own length.
    times[own.given % own.ring], own.given = match.head.time, own.given + 1


@inlined
def corner_for(match: Match, seat_state: Any, seat: int, x: int, y: int) -> tuple[int, int]:
    """Of the camera that is centred on a cell. An even size leaves more room towards the seat's enemy."""
    left, top = x - (seat_state.camera_width - 1 + seat) // 2, y - (seat_state.camera_height - 1 + seat) // 2
    return max(0, min(left, match.head.width - seat_state.camera_width)), max(
        0, min(top, match.head.height - seat_state.camera_height)
    )


@inlined
def record_camera(match: Match, seat_state: Any, index: int, source: int) -> None:
    append_order(
        match,
        index,
        source,
        LOOK,
        seat_state.camera_x | seat_state.camera_width << 16,
        seat_state.camera_y | seat_state.camera_height << 16,
    )
    match.tally[match.units[index].owner, ORDER_GIVEN] += source == PLAYER


@inlined
def click(match: Match, seat_state: Any, x: int, y: int) -> tuple[int, int]:
    """The cell that a click on this one hits. It stays on the screen."""
    if seat_state.click_error == 0:
        return x, y
    radius = seat_state.click_error * math.sqrt(-2 * math.log((1 + random_below(match, _MILLION)) / _MILLION))
    angle = 2 * math.pi * random_below(match, _MILLION) / _MILLION
    x, y = x + round(radius * math.cos(angle)), y + round(radius * math.sin(angle))
    if seat_state.has_camera:
        x = max(seat_state.camera_x, min(x, seat_state.camera_x + seat_state.camera_width - 1))
        y = max(seat_state.camera_y, min(y, seat_state.camera_y + seat_state.camera_height - 1))
    return max(0, min(x, match.head.width - 1)), max(0, min(y, match.head.height - 1))
