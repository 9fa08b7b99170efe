"""Actions per minute: means and peaks, by the game's own rule or by Scelight's."""

import math
from typing import NamedTuple

import numpy as np

from sparring.replays import action_log as log
from sparring.replays.action_log import Clock

_SCELIGHT_SKIPS_GAME_SECONDS = 110
# Scelight's game seconds in a real second, by the game's own.
_SCELIGHT_SPEEDS = {0.6: 36 / 60, 0.8: 36 / 45, 1.2: 36 / 30, 1.4: 36 / 26}
_FIXED_POINT = 4096


class Peak(NamedTuple):
    start: int
    end: int  # The first tick after it.
    total: int
    per_minute: int


def game_apm(total: int, last_tick: int, clock: Clock) -> int | None:
    """With the game's own rounding: to whole game seconds, to whole actions a game minute, then down."""
    seconds = last_tick // clock.ticks_per_game_second
    if not seconds:
        return None
    return math.floor(total * 60 / seconds + 0.5) * int(clock.speed * _FIXED_POINT) // _FIXED_POINT


def window_sums(ticks: np.ndarray, weights: np.ndarray | None, length: int) -> np.ndarray:
    """For each action, the weight of all in the window that it opens. Without weights, each counts 1."""
    ends = ticks.searchsorted(ticks + np.int64(length))
    if weights is None:
        return ends - np.arange(len(ticks))
    totals = np.concatenate([[0], weights.cumsum(dtype=np.int64)])
    return totals[ends] - totals[:-1]


def find_peaks(ticks: np.ndarray, weights: np.ndarray | None, clock: Clock, seconds: float, most: int) -> list[Peak]:
    """The busiest windows that do not overlap, the busiest first."""
    length = max(clock.ticks(seconds), 1)
    sums, peaks = window_sums(ticks, weights, length), list[Peak]()
    while len(peaks) < most and len(sums) and sums[at := sums.argmax()]:
        start, count = int(ticks[at]), int(sums[at])
        peaks.append(Peak(start, start + length, count, round(count * 60 * clock.ticks_per_second / length)))
        sums[ticks.searchsorted(start - length, "right") : ticks.searchsorted(start + length)] = 0
    return peaks


def scelight_weights(actions: np.ndarray) -> np.ndarray:
    return (actions["gesture"] != log.REPEAT) & (actions["gesture"] != log.MOVE_CAMERA)


def _scelight_ticks_per_minute(clock: Clock) -> float:
    return 60 * clock.ticks_per_game_second * _SCELIGHT_SPEEDS.get(clock.speed, clock.speed)


def scelight_apm(actions: np.ndarray, clock: Clock) -> int | None:
    """From 110 game seconds to the last order."""
    first, orders = _SCELIGHT_SKIPS_GAME_SECONDS * clock.ticks_per_game_second, actions["gesture"] == log.ORDER
    last = int(actions["tick"][orders].max(initial=0))
    if last <= first:
        return None
    count = int((scelight_weights(actions) & (actions["tick"] >= first) & (actions["tick"] <= last)).sum())
    return round(count * _scelight_ticks_per_minute(clock) / (last - first))


def scelight_peaks(actions: np.ndarray, clock: Clock, game_seconds: float, most: int) -> list[Peak]:
    """The fullest of its chart's bins, which are fixed and are set in game seconds."""
    length = max(round(game_seconds * clock.ticks_per_game_second), 1)
    bins, counts = np.unique(actions["tick"][scelight_weights(actions)] // length, return_counts=True)
    fullest = np.argsort(-counts, kind="stable")[:most]
    return [
        Peak(at * length, (at + 1) * length, count, round(count * _scelight_ticks_per_minute(clock) / length))
        for at, count in zip(bins[fullest].tolist(), counts[fullest].tolist(), strict=True)
    ]
