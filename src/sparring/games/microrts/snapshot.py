"""A match's whole state as plain values, for people, pages and comparison with the Java engine."""

from typing import NamedTuple

from sparring.games.microrts.state import ATTACK, NONE, PRODUCE, Arena
from sparring.games.microrts.unit_types import TYPE_NAMES


class UnitState(NamedTuple):
    type: str
    owner: int
    x: int
    y: int
    resources: int
    hp: int


class ActionState(NamedTuple):
    x: int  # Where the acting unit stands.
    y: int
    issued: int
    kind: int
    argument: int | tuple[int, int]  # Cycles to wait, a direction, or the cell under attack.
    product: str | None


class Snapshot(NamedTuple):
    cycle: int
    stock: tuple[int, ...]
    units: list[UnitState]
    actions: list[ActionState]  # In progress, oldest first.


def snapshot(arena: Arena, place: int, seat: int | None = None) -> Snapshot:
    """The state of a match, or with a seat, the units and actions that it can see."""
    head = arena.heads[place]
    fields = ["type", "owner", "x", "y", "load", "hp", "seen_by", "action", "a", "b", "issued"]
    units, actions = [], {}
    for index, values in enumerate(arena.units[place, : head["units"]][fields].tolist()):
        unit_type, owner, x, y, load, hp, seen_by, kind, a, b, issued = values
        if seat is not None and not seen_by >> seat & 1:
            continue
        units.append(UnitState(TYPE_NAMES[unit_type], owner, x, y, load, hp))
        if kind != NONE:
            argument = (x + a, y + b) if kind == ATTACK else a
            actions[index] = ActionState(x, y, issued, kind, argument, TYPE_NAMES[b] if kind == PRODUCE else None)
    queue = arena.queues[place, : head["queued"]].tolist()
    return Snapshot(
        int(head["time"]), tuple(head["stock"].tolist()), units, [actions[i] for i in queue if i in actions]
    )
