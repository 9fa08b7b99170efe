"""What a seat's orders cost, and where they land: the budget, the camera and click error."""

import math
from typing import Any

from sparring.core.jit import inlined
from sparring.games.microrts.minds import Minds
from sparring.games.microrts.orders import append_order
from sparring.games.microrts.state import LOOK, ORDER_GIVEN, PLAYER, Match, random_below

UNCAPPED = 1 << 20
_MILLION = 1_000_000


@inlined
def orders_left(match: Match, minds: Minds, seat: int) -> tuple[int, float]:
    """How many more the seat may give in this cycle, and the least share that is left of any cap."""
    mind, left, share = minds.seats[match.head.place, seat], UNCAPPED, 1.0
    for cap in range(mind.caps):
        before = match.head.time - mind.cap_cycles[cap]
        spent = mind.given - (minds.totals[match.head.place, seat, before % mind.span] if before >= 0 else 0)
        left, share = min(left, mind.cap_most[cap] - spent), min(share, 1 - spent / mind.cap_most[cap])
    return left, share


@inlined
def corner_for(match: Match, mind: Any, seat: int, x: int, y: int) -> tuple[int, int]:
    """Of the camera that is centred on a cell. An even size leaves more room towards the seat's enemy."""
    left, top = x - (mind.camera_width - 1 + seat) // 2, y - (mind.camera_height - 1 + seat) // 2
    return max(0, min(left, match.head.width - mind.camera_width)), max(
        0, min(top, match.head.height - mind.camera_height)
    )


@inlined
def record_camera(match: Match, mind: Any, index: int, source: int) -> None:
    append_order(
        match, index, source, LOOK, mind.camera_x | mind.camera_width << 16, mind.camera_y | mind.camera_height << 16
    )
    match.tally[match.units[index].owner, ORDER_GIVEN] += source == PLAYER


@inlined
def click(match: Match, mind: Any, x: int, y: int) -> tuple[int, int]:
    """The cell that a click on this one hits. It stays on the screen."""
    if mind.click_error == 0:
        return x, y
    radius = mind.click_error * math.sqrt(-2 * math.log((1 + random_below(match, _MILLION)) / _MILLION))
    angle = 2 * math.pi * random_below(match, _MILLION) / _MILLION
    x, y = x + round(radius * math.cos(angle)), y + round(radius * math.sin(angle))
    if mind.has_camera:
        x = max(mind.camera_x, min(x, mind.camera_x + mind.camera_width - 1))
        y = max(mind.camera_y, min(y, mind.camera_y + mind.camera_height - 1))
    return max(0, min(x, match.head.width - 1)), max(0, min(y, match.head.height - 1))
