"""A match as pictures for a page, one for each cycle, whether it is being played or was recorded."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sparring.core.jit import kernel
from sparring.core.recording import Recording
from sparring.games.microrts import turns
from sparring.games.microrts.engine import play_cycle
from sparring.games.microrts.game import recorded_rules
from sparring.games.microrts.recorded import KIND, SEAT, A, B, feed_cycle
from sparring.games.microrts.replay import Replays
from sparring.games.microrts.rules import SECONDS_PER_CYCLE, Rules
from sparring.games.microrts.state import BORDER, LOOK, WAIT, Arena, match_at, new_arena
from sparring.games.microrts.unit_types import TABLES, TYPE_NAMES

Frame = dict[str, Any]
_SHOWN = ["id", "type", "owner", "x", "y", "hp", "load", "seen_by", "action", "aim", "issued", "due"]


def scenery(rules: Rules) -> dict[str, Any]:
    table = TABLES[rules.table - 1][["cost", "hp", "sight", "maker"]].tolist()
    types = [
        dict(zip(("name", "cost", "hp", "sight", "maker"), (name, *row), strict=True))
        for name, row in zip(TYPE_NAMES, table, strict=True)
    ]
    size = {"width": rules.map.width, "height": rules.map.height, "terrain": rules.map.terrain}
    return size | {"fog": rules.fog, "types": types, "cycle_seconds": SECONDS_PER_CYCLE}


def frame(arena: Arena, seat: int | None = None) -> Frame:
    """With a seat, what fog hides from it is left out.

    A unit is its id, type, owner, x, y, health, load and who sees it; then any action's kind, x, y and progress.
    """
    head, units = arena.heads[0], []
    now, stride = int(head["time"]), int(head["stride"])
    for *unit, kind, aim, issued, due in arena.units[0, : head["units"]][_SHOWN].tolist():
        if seat is None or unit[-1] >> seat & 1:
            unit[-1] = unit[-1] if seat is None else 1 << seat
            doing = [
                kind,
                aim % stride - BORDER,
                aim // stride - BORDER,
                round((now - issued) / max(due - issued, 1), 2),
            ]
            units.append(unit + doing if kind > WAIT else unit)
    stock = [None if head["fog"] and seat == 1 - side else int(head["stock"][side]) for side in (0, 1)]
    return {"cycle": now, "stock": stock, "units": units}


def recorded_frames(recording: Recording, game: int) -> Iterator[Frame]:
    rules, moves = recorded_rules(recording), recording.moves[game]
    last = Replays(recording, rules).state(game).cycle  # This refuses a damaged game at once.
    return _frames(new_arena(rules, 1), moves, last)


def _frames(arena: Arena, moves: np.ndarray, last: int) -> Iterator[Frame]:
    turns.start(arena, 0, 0, turns.OUTSIDER, turns.OUTSIDER)
    cameras: list[list[int] | None] = [None, None]
    row = previous = 0
    for cycle in range(last + 1):
        shown = frame(arena)
        if cycle < last:
            first, (row, previous) = row, _play(arena, moves, row, previous)
            for seat, kind, a, b in moves[first:row, [SEAT, KIND, A, B]].tolist():
                cameras[seat] = [a & 0xFFFF, b & 0xFFFF, a >> 16, b >> 16] if kind == LOOK else cameras[seat]
        # A camera moves as the cycle's orders are given, before any of them is carried out.
        yield shown | {"cameras": list(cameras)}


@kernel
def _play(arena: Arena, moves: np.ndarray, row: int, previous: int) -> tuple[int, int]:
    match = match_at(arena, 0)
    row, previous = feed_cycle(match, moves, row, previous)
    play_cycle(match)
    return row, previous
