"""A match as pictures for a page, one for each round of decisions. Lengths are in paces, in the first side's frame."""

from typing import Any

from sparring.games.moba import tables as t
from sparring.games.moba.state import CAST, DENY, EVENTS, NONE, STRIKE, Arena

Frame = dict[str, Any]
_PACE = 100
_COUNTED = [EVENTS.index(event) for event in ("kill", "death", "last_hit", "deny")]


def scenery(size: t.Size) -> dict[str, Any]:
    return {
        "cycle_seconds": t.TICKS_PER_DECISION * t.SECONDS_PER_TICK,
        "kinds": [{"name": n, "sight": sight / _PACE} for n, sight in zip(t.KIND_NAMES, t.KINDS["sight"], strict=True)],
        "items": t.ITEM_NAMES,
        "lanes": [y / _PACE for y in size.lanes],
        "ancient": size.ancient / _PACE,
        "bend": t.BEND / _PACE,
        "fountain": (size.ancient + t.FOUNTAIN_BEHIND) / _PACE,
        "width": (max(size.lanes) + t.VERGE) / _PACE,
    }


def frame(arena: Arena) -> Frame:
    """A unit is its serial, side, kind, x, y, share of health, whether the enemy sees it, and its target's serial."""
    head, units, heroes = arena.heads[0], [], []
    for side in (0, 1):
        for index, unit in enumerate(arena.units[0, side, : head["used"][side]]):
            target = NONE if unit["target"] == NONE else arena.units[0, 1 - side, unit["target"]]["serial"]
            if index < head["heroes"]:
                heroes.append(_hero(arena, side, index))
                order = arena.orders[0, side, index, 0]
                target = order["serial"] if order["kind"] in (STRIKE, DENY, CAST) and order["target"] != NONE else NONE
            if unit["health"] > 0:
                place = int(unit["x"]) * (1 - 2 * side) / _PACE, int(unit["y"]) / _PACE
                health = round(int(unit["health"]) / int(unit["most_health"]), 2)
                is_seen = int(unit["is_seen"])
                units.append([int(unit["serial"]), side, int(unit["kind"]), *place, health, is_seen, int(target)])
    return {"cycle": int(head["time"]) // t.TICKS_PER_DECISION, "units": units, "heroes": heroes}


def _hero(arena: Arena, side: int, index: int) -> dict[str, Any]:
    hero, unit = arena.heroes[0, side, index], arena.units[0, side, index]
    return {
        "side": side,
        "kind": int(unit["kind"]),
        "is_dead": bool(unit["health"] <= 0),
        "level": int(hero["level"]),
        "gold": int(hero["gold"]),
        "items": hero["items"].tolist(),
        "counts": arena.tallies[0, side, index, _COUNTED].astype(int).tolist(),
    }
