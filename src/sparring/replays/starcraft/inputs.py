"""Turn the game events, which are every user's input, into the players' actions."""

import re
from typing import Any, NamedTuple

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.jit import inlined, internal, kernel
from sparring.replays import action_log as log
from sparring.replays.starcraft import protocols, selections
from sparring.replays.starcraft.bit_packed import DEEPEST, FAILED, UNWANTED, next_event
from sparring.replays.starcraft.selections import ACTIVE
from sparring.replays.starcraft.unit_names import BUILDING, SOLDIER, UNKNOWN, WORKER

NOBODY = -1
SENDERS = 32
_ABSENT = -(2**40)
_MOST_TICKS = 2**31 - 1
_LEAST_EVENT_BYTES = 3
_MOST_TOKENS = 4096

_EVENTS = ["SCmdEvent", "SCommandManagerStateEvent", "SCmdUpdateTargetPointEvent", "SCmdUpdateTargetUnitEvent"]
_EVENTS += ["SSelectionDeltaEvent", "SControlGroupUpdateEvent", "SCameraUpdateEvent"]
_EVENTS += ["SPlayerLeaveEvent", "SGameUserLeaveEvent"]
_COMMAND, _REPEAT, _NEW_POINT, _NEW_UNIT, _DELTA, _GROUP_UPDATE, _CAMERA, _PLAYER_LEFT, _USER_LEFT = range(len(_EVENTS))
# The fields that are needed, by the ends of their paths, which differ between builds.
_FIELDS = (
    r"m_cmdFlags",
    r"m_abilLink",
    r"m_abilCmdIndex",
    r"(m_target|argetPoint|m_snapshotPoint)\.x",
    r"(m_target|argetPoint|m_snapshotPoint)\.y",
    r"m_tag",
    r"napshot(Control)?PlayerId",
    r"m_controlGroup(Id|Index)",
    r"m_controlGroupUpdate",
    r"m_follow",
    r"m_(removeM|m)ask\.ZeroIndices",
    r"m_(removeM|m)ask\.Mask",
    r"Indices\[\]",
    r"m_addUnitTags\[\]",
)
_FLAGS, _LINK, _INDEX, _X, _Y, _TAG, _OWNER, _GROUP, _UPDATE, _FOLLOW, _KEEP, _MASK, _LISTED, _ADDED = range(
    len(_FIELDS)
)
_SET, _APPEND, _RECALL, _CLEAR, _SET_AND_STEAL, _APPEND_AND_STEAL = range(6)
_QUEUED_BIT, _MINIMAP_BIT, _API_BIT = 1, 16, 25
_ORDER_PLACES, _CAMERA_PLACES = 4096, 256  # In a cell.

# The selection, and the last order, which a repeat gives again.
_CONTROLS = np.dtype(
    [(name, np.int64) for name in ("units", "role", "ability", "target", "target_role", "weight", "flags", "left_at")]
    + [("x", np.float32), ("y", np.float32)]
)


class Sides(NamedTuple):
    player_of: np.ndarray  # For each sender a place in the list of players, or NOBODY.
    team_of_sender: np.ndarray
    team_of_id: np.ndarray  # For each player id a team, or NOBODY.


class _Memory(NamedTuple):
    tokens: np.ndarray
    stack: np.ndarray
    fields: np.ndarray
    marks: np.ndarray
    groups: np.ndarray
    controls: np.ndarray


class Inputs(NamedTuple):
    actions: np.ndarray
    left_at: np.ndarray  # For each sender the tick, or NOBODY.


def _role_of(path: str) -> int:
    if path.partition(".")[0] not in _EVENTS:
        return UNWANTED
    return next((role for role, end in enumerate(_FIELDS) if re.search(f"({end})$", path)), UNWANTED)


def read_inputs(content: bytes, build: int, sides: Sides, units: np.ndarray) -> Inputs:
    """A build without a table of its own takes the first that decodes the events to their end."""
    data = np.frombuffer(content, np.uint8)
    actions = np.empty(min(len(data) // _LEAST_EVENT_BYTES, log.MOST_ACTIONS) + 1, log.ACTION)
    tags, roles = units["tag"].copy(), units["role"].copy()
    for layout in protocols.event_layouts(build):
        program = protocols.event_program(layout, _role_of)
        events = np.full(len(program.starts), NOBODY)
        for number, name in program.names.items():
            events[number] = _EVENTS.index(name) if name in _EVENTS else NOBODY
        memory = _Memory(
            np.empty((_MOST_TOKENS, 2), np.int64),
            np.empty(DEEPEST, np.int64),
            np.empty(len(_FIELDS), np.int64),
            np.empty(selections.ROOM, bool),
            np.empty((SENDERS, selections.GROUPS, selections.ROOM), np.uint32),
            np.zeros(SENDERS, _CONTROLS),
        )
        memory.groups[:, :, 0] = 0
        memory.controls["left_at"], memory.controls["ability"] = NOBODY, log.NO_ABILITY
        memory.controls["x"] = memory.controls["y"] = np.nan
        count = _read(program.code, program.starts, events, data, sides, tags, roles, memory, actions)
        if count == len(actions):
            raise SparringError(f"it has more than the limit of {log.MOST_ACTIONS:,} actions")
        if count != FAILED:
            return Inputs(actions[:count], memory.controls["left_at"])
    if protocols.is_known(build):
        raise SparringError("its game events are damaged")
    raise SparringError(f"its game events fit no known layout: this release has no table for build {build}")


@kernel
def _read(
    code: np.ndarray,
    starts: np.ndarray,
    events: np.ndarray,
    data: np.ndarray,
    sides: Sides,
    tags: np.ndarray,
    roles: np.ndarray,
    memory: _Memory,
    actions: np.ndarray,
) -> int:
    bit = tick = count = 0
    fields = memory.fields
    while bit < 8 * len(data) and count < len(actions):
        bit, later, sender, number, length = next_event(code, starts, data, bit, memory.tokens, memory.stack)
        tick += later
        if bit == FAILED or tick > _MOST_TICKS:
            return FAILED
        event, controls, groups = events[number], memory.controls[sender], memory.groups[sender]
        if event == NOBODY or sides.player_of[sender] == NOBODY:
            continue
        # A game that was recovered from its replay goes on after its players left.
        controls.left_at = tick if event >= _PLAYER_LEFT else NOBODY if event == _COMMAND else controls.left_at
        fields[:] = _ABSENT
        for token in memory.tokens[:length]:
            fields[token[0]] = token[1]
        if event == _COMMAND:
            _note_command(controls, fields)
        if event in (_COMMAND, _NEW_POINT, _NEW_UNIT):
            _note_target(controls, fields, sides, sender, tags, roles)
        if event in (_NEW_POINT, _NEW_UNIT) or event >= _PLAYER_LEFT:
            continue
        action = actions[count]
        count += 1
        action.tick, action.player, action.weight, action.flags = tick, sides.player_of[sender], 0, 0
        action.ability, action.target, action.x, action.y = log.NO_ABILITY, log.NO_TARGET, np.nan, np.nan
        if event == _CAMERA:
            action.gesture, action.kind = log.MOVE_CAMERA, log.CAMERA
            action.flags = log.FOLLOWING if fields[_FOLLOW] == 1 else 0
            if fields[_X] != _ABSENT:
                action.x, action.y = fields[_X] / _CAMERA_PLACES, fields[_Y] / _CAMERA_PLACES
        elif event in (_COMMAND, _REPEAT):
            action.gesture, action.kind = log.ORDER if event == _COMMAND else log.REPEAT, _kind_of_order(controls)
            action.ability, action.target, action.x, action.y = (
                controls.ability,
                controls.target,
                controls.x,
                controls.y,
            )
            action.weight, action.flags = controls.weight, controls.flags
        else:
            action.gesture = _change_groups(groups, fields, memory.tokens[:length], data, memory.marks)
            action.kind, action.weight = log.SELECTION, action.gesture != log.UPKEEP
            if action.gesture in (log.SELECT, log.RECALL_GROUP):
                controls.units, controls.role = selections.describe(groups[ACTIVE], tags, roles)
        action.units, action.unit_count = controls.units, groups[ACTIVE, 0]
    return count


@inlined
def _note_command(controls: Any, fields: np.ndarray) -> None:
    flags, has_ability = fields[_FLAGS], fields[_LINK] != _ABSENT
    controls.ability = fields[_LINK] << 8 | fields[_INDEX] if has_ability else log.NO_ABILITY
    controls.weight = 2 if has_ability and fields[_X] != _ABSENT else 1
    controls.flags = log.QUEUED * (flags >> _QUEUED_BIT & 1) + log.BY_MINIMAP * (flags >> _MINIMAP_BIT & 1)
    controls.flags += log.BY_API * (flags >> _API_BIT & 1)


@inlined
def _note_target(
    controls: Any, fields: np.ndarray, sides: Sides, sender: int, tags: np.ndarray, roles: np.ndarray
) -> None:
    controls.target, controls.target_role, controls.x, controls.y = log.NO_TARGET, UNKNOWN, np.nan, np.nan
    if fields[_X] != _ABSENT:
        controls.target, controls.x, controls.y = log.POINT, fields[_X] / _ORDER_PLACES, fields[_Y] / _ORDER_PLACES
    if fields[_TAG] != _ABSENT:
        team = NOBODY if fields[_OWNER] == _ABSENT else sides.team_of_id[fields[_OWNER]]
        controls.target = (
            log.NEUTRAL if team == NOBODY else log.FRIEND if team == sides.team_of_sender[sender] else log.ENEMY
        )
        controls.target_role = selections.role_of(fields[_TAG], tags, roles)


@inlined
def _kind_of_order(controls: Any) -> int:
    if controls.target == log.ENEMY:
        return log.ARMY
    if controls.role == UNKNOWN:
        return log.OTHER_ORDER
    is_cast = controls.ability != log.NO_ABILITY
    if controls.role == SOLDIER:
        # A queen's injection.
        at_home = is_cast and controls.target == log.FRIEND and controls.target_role == BUILDING
        return log.PRODUCTION if at_home else log.ARMY
    # A building's ability on something neutral is a MULE.
    return log.ECONOMY if controls.role == WORKER or (is_cast and controls.target == log.NEUTRAL) else log.PRODUCTION


@internal
def _change_groups(
    groups: np.ndarray, fields: np.ndarray, tokens: np.ndarray, data: np.ndarray, marks: np.ndarray
) -> int:
    """Apply a selection or control-group event, and return its gesture."""
    group, active, update = groups[fields[_GROUP]], groups[ACTIVE], fields[_UPDATE]
    if update == _RECALL:
        selections.copy(group, active)
    elif update in (_SET, _SET_AND_STEAL):
        selections.copy(active, group)
    elif update == _CLEAR:
        group[0] = 0
    changed = active if update == _RECALL else group
    marks[: changed[0]] = False
    for index in range(len(tokens)):
        if tokens[index, 0] == _LISTED:
            marks[tokens[index, 1]] = True
        elif index and tokens[index, 0] == tokens[index - 1, 0] == _MASK:
            selections.mark_from_mask(marks, data, tokens[index, 1], tokens[index - 1, 1])
    selections.drop(changed, marks, fields[_KEEP] == _ABSENT)
    for token in tokens:
        if token[0] == _ADDED:
            selections.add(changed, token[1])
    if update in (_APPEND, _APPEND_AND_STEAL):
        for tag in active[1 : 1 + active[0]]:
            selections.add(group, tag)
    if update == _ABSENT:
        return log.SELECT if fields[_GROUP] == ACTIVE else log.UPKEEP
    return log.RECALL_GROUP if update == _RECALL else log.SET_GROUP
