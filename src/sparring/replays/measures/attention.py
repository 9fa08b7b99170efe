"""Where a player looks and aims: the camera, orders outside it, jumps across the map, and reactions to fights."""

from typing import NamedTuple

import numpy as np

from sparring.replays import action_log as log
from sparring.replays.action_log import Clock
from sparring.replays.measures.waste import is_aimed_order

Screen = tuple[float, float]
_CAMERA_LAG_SECONDS = 0.25  # A camera that scrolls is recorded only a few times a second.
_UNAWARE_SECONDS = 2.5
_LONGEST_REACTION_SECONDS = 10.0


class Places(NamedTuple):
    rows: np.ndarray  # In the player's actions.
    ticks: np.ndarray
    x: np.ndarray
    y: np.ndarray


def _places(actions: np.ndarray, wanted: np.ndarray) -> Places:
    rows = np.flatnonzero(wanted & np.isfinite(actions["x"]))
    return Places(rows, actions["tick"][rows], actions["x"][rows], actions["y"][rows])


def aims_of(actions: np.ndarray) -> Places:
    return _places(actions, is_aimed_order(actions))


def looks_of(actions: np.ndarray) -> Places | None:
    """None if the camera mostly follows units, because it then says nothing of the player's attention."""
    moves = actions["gesture"] == log.MOVE_CAMERA
    if 2 * np.count_nonzero(actions["flags"] & log.FOLLOWING) > np.count_nonzero(moves):
        return None
    return _places(actions, moves)


def _is_within(x: np.ndarray, y: np.ndarray, screen: Screen) -> np.ndarray:
    return (np.abs(x) <= screen[0] / 2) & (np.abs(y) <= screen[1] / 2)


def screen_changes(looks: Places, screen: Screen) -> int:
    """Moves of the camera after which its old centre is out of sight."""
    return int((~_is_within(np.diff(looks.x), np.diff(looks.y), screen)).sum())


def is_off_screen(actions: np.ndarray, aims: Places, looks: Places, screen: Screen, clock: Clock) -> np.ndarray:
    """For each aim, whether it lies outside the camera and was not given on the minimap."""
    # Until it moves, the camera is taken to be where the first order points.
    x, y = np.concatenate([aims.x[:1], looks.x]), np.concatenate([aims.y[:1], looks.y])
    before = looks.rows.searchsorted(aims.rows)
    after = looks.ticks.searchsorted(aims.ticks + clock.ticks(_CAMERA_LAG_SECONDS), "right")
    seen = (actions["flags"][aims.rows] & log.BY_MINIMAP).astype(bool)
    for at in (before, np.minimum(before + 1, after), after):
        seen |= _is_within(aims.x - x[at], aims.y - y[at], screen)
    return ~seen


def jump_seconds(actions: np.ndarray, aims: Places, screen: Screen, clock: Clock) -> np.ndarray:
    """The time from one aimed order to the next, where that is for other units and no one screen holds both."""
    far = ~_is_within(np.diff(aims.x) / 2, np.diff(aims.y) / 2, screen)
    return np.diff(aims.ticks)[far & (np.diff(actions["units"][aims.rows]) != 0)] / clock.ticks_per_second


def reactions(fights: np.ndarray, aims: Places, looks: Places | None, screen: Screen, clock: Clock) -> np.ndarray:
    """Rows of a fight's first death's tick, and the ticks until the player looked or aimed there.

    Only for fights that began while the player was doing neither, and that they came to within ten seconds.
    """
    onsets, found = fights["first_death"], []
    spans = []
    for places in [aims] if looks is None else [aims, looks]:
        first = places.ticks.searchsorted(onsets - clock.ticks(_UNAWARE_SECONDS))
        # A camera stays where it was last put.
        first = (first - 1).clip(0) if places is looks else first
        last = places.ticks.searchsorted(onsets + clock.ticks(_LONGEST_REACTION_SECONDS), "right")
        spans.append((places, first.tolist(), last.tolist()))
    for index, (onset, x, y) in enumerate(fights[["first_death", "x", "y"]].tolist()):
        arrivals = []
        for places, firsts, lasts in spans:
            span = slice(firsts[index], lasts[index])
            arrivals += places.ticks[span][_is_within(places.x[span] - x, places.y[span] - y, screen)][:1].tolist()
        if arrivals and min(arrivals) > onset:
            found.append((onset, min(arrivals) - onset))
    return np.array(found, np.int64).reshape(-1, 2)
