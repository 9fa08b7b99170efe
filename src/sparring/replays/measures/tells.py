"""Signs that a program played, from behaviour alone.

Two tells are about timing that hands cannot reach. Three are habits, which some people share, so they only confirm.
The thresholds were set on the replays for which `is_tuning_file` in `benchmarks/replays/study.py` holds.
"""

from typing import NamedTuple

import numpy as np

from sparring.measure.scores import wilson_interval
from sparring.replays import action_log as log
from sparring.replays.action_log import Clock
from sparring.replays.measures.attention import Places

_SCROLL_SECONDS = 0.35
_LEAST_ORDERS = 15
_ORDERS_TO_CLEAR = 40


class Tell(NamedTuple):
    meaning: str
    unit: str
    threshold: float
    is_timing: bool = False


# A share counts when the low end of its 95% interval is above the threshold; a rate, when it is at or below.
TELLS = {
    "instant_orders": Tell("Orders in the very tick that their units were selected", "share", 0.7, is_timing=True),
    "simultaneous_orders": Tell("Orders in the same tick as one to other units", "share", 0.15, is_timing=True),
    "blind_orders": Tell("Orders aimed outside the camera, and not on the minimap", "share", 0.3),
    "control_groups": Tell("Uses of control groups", "a minute", 0.0),
    "scrolling": Tell("Camera moves in quick succession", "a minute", 10.0),
}


class Evidence(NamedTuple):
    found: int
    out_of: float  # Chances, or minutes.
    value: float
    seen: bool


def _weigh(name: str, found: int, out_of: float) -> Evidence:
    tell, value = TELLS[name], found / out_of
    seen = wilson_interval(value, out_of)[0] > tell.threshold if tell.unit == "share" else value <= tell.threshold
    return Evidence(found, round(out_of, 2), round(value, 4), seen)


def find_tells(
    actions: np.ndarray, looks: Places | None, off_screen: np.ndarray | None, minutes: float, clock: Clock
) -> dict[str, Evidence]:
    """Those that the player's actions can tell anything about."""
    by_hand = actions["gesture"] < log.UPKEEP
    gestures, ticks, units = (actions[name][by_hand] for name in ("gesture", "tick", "units"))
    orders = gestures <= log.REPEAT
    # The game also records a selection when a selected unit morphs. That leaves the same units selected.
    is_new = np.diff(units, prepend=np.uint32(0)) != 0
    used = np.flatnonzero(((gestures == log.SELECT) & is_new)[:-1] & orders[1:])
    together = (np.diff(ticks[orders]) == 0) & (np.diff(units[orders]) != 0)
    counts = {
        "instant_orders": (np.count_nonzero(ticks[used] == ticks[used + 1]), len(used)),
        "simultaneous_orders": (np.count_nonzero(together), len(together)),
        "control_groups": (np.count_nonzero(gestures >= log.RECALL_GROUP), minutes),
    }
    if looks is not None and off_screen is not None:
        moved = (np.diff(looks.x) != 0) | (np.diff(looks.y) != 0)
        scrolls = np.count_nonzero(moved & (np.diff(looks.ticks) <= clock.ticks(_SCROLL_SECONDS)))
        counts |= {"blind_orders": (np.count_nonzero(off_screen), len(off_screen)), "scrolling": (scrolls, minutes)}
    return {name: _weigh(name, int(counts[name][0]), counts[name][1]) for name in TELLS if counts.get(name, (0, 0))[1]}


def is_machine_like(tells: dict[str, Evidence], orders: int) -> bool | None:
    """True needs a timing tell and a habit. None is for too few orders, or for odd timing that nothing confirms."""
    timing = {name: evidence for name, evidence in tells.items() if TELLS[name].is_timing}
    has_habit = any(evidence.seen for name, evidence in tells.items() if name not in timing)
    if orders >= _LEAST_ORDERS and has_habit and any(evidence.seen for evidence in timing.values()):
        return True
    is_odd = any(evidence.value > TELLS[name].threshold for name, evidence in timing.items())
    return None if orders < _ORDERS_TO_CLEAR or is_odd else False
