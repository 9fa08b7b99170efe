"""Tell spam and held keys from the actions that change something."""

from typing import Any

import numpy as np

from sparring.core.jit import inlined, kernel
from sparring.replays import action_log as log
from sparring.replays.action_log import Clock

_KEY_REPEAT_SECONDS = 0.135  # Three loops at Faster speed. Fingers seldom tap as fast; keyboards repeat faster.
_SPAM_SECONDS = 0.4
_UNUSED_SECONDS = 0.25
_SAME_POINT_CELLS, _SAME_UNIT_CELLS = 3.0, 0.75


def mark_waste(actions: np.ndarray, clock: Clock) -> None:
    """Change the kind of each action that is spam or a held key."""
    _mark_orders(actions, clock.ticks(_KEY_REPEAT_SECONDS), clock.ticks(_SPAM_SECONDS))
    _mark_selections(actions, clock.ticks(_KEY_REPEAT_SECONDS), clock.ticks(_UNUSED_SECONDS))


def is_order(actions: np.ndarray) -> np.ndarray:
    """An order that is neither spam nor a held key."""
    return actions["kind"] <= log.OTHER_ORDER


def is_aimed_order(actions: np.ndarray) -> np.ndarray:
    return is_order(actions) & (actions["target"] != log.NO_TARGET)


@inlined
def _is_same_order(one: Any, other: Any) -> bool:
    if one.units != other.units or one.ability != other.ability or one.target != other.target:
        return False
    reach = _SAME_POINT_CELLS if one.target == log.POINT else _SAME_UNIT_CELLS
    across, down = one.x - other.x, one.y - other.y
    return one.target == log.NO_TARGET or across * across + down * down < reach * reach


@kernel
def _mark_orders(actions: np.ndarray, key_repeat: int, spam: int) -> None:
    previous = effective = -1
    for index in range(len(actions)):
        action = actions[index]
        if action.gesture > log.REPEAT:
            continue
        if previous >= 0 and _is_same_order(action, actions[previous]):
            # Quick clicks are as little as three loops apart, so a held key that aims must be quicker still.
            gap = action.tick - actions[previous].tick + (action.target != log.NO_TARGET)
            # Each press of a key that trains or warps in adds a unit.
            may_add = action.ability != log.NO_ABILITY and (
                action.kind == log.PRODUCTION or (action.kind == log.OTHER_ORDER and action.target == log.NO_TARGET)
            )
            if action.gesture == log.REPEAT and gap <= key_repeat:
                action.kind = log.HELD_KEY
            elif not may_add and action.tick - actions[effective].tick < spam:
                action.kind = log.SPAM if _is_same_order(action, actions[effective]) else action.kind
        previous = index
        effective = index if action.kind <= log.OTHER_ORDER else effective


@kernel
def _mark_selections(actions: np.ndarray, key_repeat: int, unused_ticks: int) -> None:
    previous = unused = -1
    for index in range(len(actions)):
        action = actions[index]
        if action.gesture >= log.UPKEEP:
            continue
        before, previous = previous, index
        gap = action.tick - actions[max(before, 0)].tick
        if action.gesture in (log.ORDER, log.REPEAT, log.SET_GROUP):
            unused = -1
            if before >= 0 and action.gesture == actions[before].gesture == log.SET_GROUP and gap < unused_ticks:
                action.kind = log.SPAM
        elif before < 0 or action.units != actions[before].units:
            if unused >= 0 and action.tick - actions[unused].tick < unused_ticks:
                actions[unused].kind = log.SPAM
            unused = index
        elif _centres_camera(actions, index, before, unused_ticks):
            unused = -1
        else:
            # Larvae that turn into eggs under a held key are recorded as selections too.
            is_held = gap < key_repeat if action.gesture == actions[before].gesture else gap <= key_repeat
            in_run = action.gesture == actions[before].gesture or actions[before].kind == log.HELD_KEY
            action.kind = log.HELD_KEY if is_held and in_run else log.SPAM


@inlined
def _centres_camera(actions: np.ndarray, index: int, before: int, unused_ticks: int) -> bool:
    """Whether this is the second tap of a control group, which brings the camera to it."""
    action, after = actions[index], actions[min(index + 1, len(actions) - 1)]
    is_second_tap = action.gesture == actions[before].gesture == log.RECALL_GROUP
    return is_second_tap and after.gesture == log.MOVE_CAMERA and after.tick - action.tick < unused_ticks


LAST_KERNEL = _mark_selections  # Once this is compiled, so is the rest.
