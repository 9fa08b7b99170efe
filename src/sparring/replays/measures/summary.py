"""Every measure of one game, as a row of plain values. What the log cannot tell is None."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sparring.core.limits import Limits
from sparring.replays import action_log as log
from sparring.replays.action_log import ActionLog
from sparring.replays.measures import attention, pace, people
from sparring.replays.measures.conduct import Conduct, conducts_of
from sparring.replays.measures.fights import FightRule
from sparring.replays.measures.limits import find_violations, most_orders, typical_reaction
from sparring.replays.measures.pace import Peak
from sparring.replays.measures.tells import find_tells, is_machine_like

Row = dict[str, Any]
RULES = ("game", "scelight")
PARTICULARS = ("name", "account", "team", "race", "result", "mmr", "league")
MEASURES = ["minutes", "orders", "apm", "effective_apm", "peak_apm", "combat_peak_apm", "fights"]
MEASURES += ["camera_moves_per_minute", "screens_per_minute", "off_screen_share", "jump_seconds"]
MEASURES += ["quick_jumps_per_minute", "reaction_seconds", "reactions", "machine_like", "used_api"]
ACTION_COLUMNS = ("seconds", "tick", "kind", "gesture", "weight", "target", "x", "y", "ability", "units")
_QUICK_JUMP_SECONDS = 1.0
_LEAST_MINUTES_TO_RANK = 2


@dataclass(frozen=True)
class Method:
    window_seconds: float = 5.0
    rule: str = "game"
    fights: FightRule = field(default_factory=FightRule)
    peaks: int = 0  # How many of each sort to list, with their actions.
    limits: Limits | None = None


def summarise_game(game: ActionLog, method: Method) -> Row:
    conducts = conducts_of(game, method.fights)
    return {
        "game": game.game,
        "version": game.version,
        "date": game.date,
        "map": game.map,
        "seconds": max(conduct.seconds(conduct.player.last_tick) for conduct in conducts),
        "players": [_summarise_player(conduct, method) for conduct in conducts],
    }


def _summarise_player(conduct: Conduct, method: Method) -> Row:
    player = conduct.player
    row: Row = {name: getattr(player, name) for name in PARTICULARS} | {"computer": player.is_computer}
    row |= dict.fromkeys([*MEASURES, "shares", "most_orders", "tells", "among_pros", "among_league"])
    row["minutes"] = round(conduct.minutes, 3)
    if player.is_computer or player.last_tick < conduct.clock.ticks_per_game_second:
        return row
    row |= _pace(conduct, method) | _attention_and_tells(conduct)
    if conduct.game.has_mouse and conduct.minutes >= _LEAST_MINUTES_TO_RANK:
        # The aggregates hold only for the default method.
        changed = set() if method.rule == Method.rule else {"apm", "peak_apm"}
        changed |= set() if method.window_seconds == Method.window_seconds else {"peak_apm", "combat_peak_apm"}
        changed |= set() if method.fights == FightRule() else {"combat_peak_apm"}
        alike = [measure for measure in people.COMPARED if measure not in changed]
        row["among_pros"] = people.percentiles(row, people.PROS, alike)
        row["among_league"] = people.percentiles(row, player.league, alike)
    if method.peaks:
        row["peaks"] = [_list_peak(conduct, peak) for peak in _peaks(conduct, method, method.peaks)]
        row["combat_peaks"] = [_list_peak(conduct, peak) for peak in _combat_peaks(conduct, method, method.peaks)]
    if method.limits:
        row["violations"] = find_violations(conduct, method.limits)
    return row


def _peaks(conduct: Conduct, method: Method, most: int) -> list[Peak]:
    if method.rule == "scelight":
        return pace.scelight_peaks(conduct.actions, conduct.clock, method.window_seconds, most)
    counted = conduct.actions["weight"] > 0
    ticks, weights = conduct.actions["tick"][counted], conduct.actions["weight"][counted]
    return pace.find_peaks(ticks, weights, conduct.clock, method.window_seconds, most)


def _combat_peaks(conduct: Conduct, method: Method, most: int) -> list[Peak]:
    if conduct.combat_rows is None:
        return []
    ticks = conduct.actions["tick"][conduct.combat_rows]
    return pace.find_peaks(ticks, None, conduct.clock, method.window_seconds, most)


def _pace(conduct: Conduct, method: Method) -> Row:
    actions, clock, last = conduct.actions, conduct.clock, conduct.player.last_tick
    by_kind = np.bincount(actions["kind"], actions["weight"], len(log.KINDS)).astype(int).tolist()
    total, peaks, combat = sum(by_kind), _peaks(conduct, method, 1), _combat_peaks(conduct, method, 1)
    fights = None if conduct.fights is None else len(conduct.fights)
    shares = {kind: round(by_kind[at] / (total or 1), 4) for at, kind in enumerate(log.KINDS)}
    if conduct.fights is None:
        # Without the units' types, only some orders have a kind.
        shares["other order"] = round(sum(by_kind[: log.OTHER_ORDER + 1]) / (total or 1), 4)
        shares |= dict.fromkeys(log.KINDS[: log.OTHER_ORDER])
    return {
        "orders": len(conduct.order_ticks),
        "apm": pace.scelight_apm(actions, clock) if method.rule == "scelight" else pace.game_apm(total, last, clock),
        "effective_apm": pace.game_apm(sum(by_kind[: log.HELD_KEY]), last, clock),
        "peak_apm": peaks[0].per_minute if peaks else 0,
        "combat_peak_apm": combat[0].per_minute if combat else 0 if fights else None,
        "fights": fights,
        "shares": shares if total else None,
        "most_orders": most_orders(conduct),
    }


def _attention_and_tells(conduct: Conduct) -> Row:
    actions, game, minutes = conduct.actions, conduct.game, conduct.minutes
    jumps = attention.jump_seconds(actions, conduct.aims, game.screen, game.clock)
    row: Row = {
        "jump_seconds": round(float(np.median(jumps)), 3) if len(jumps) else None,
        "quick_jumps_per_minute": round(int((jumps <= _QUICK_JUMP_SECONDS).sum()) / minutes, 2),
        "reaction_seconds": typical_reaction(conduct),
        "reactions": None if conduct.reactions is None else len(conduct.reactions),
    }
    off_screen = conduct.off_screen(game.screen)
    if conduct.looks is not None and off_screen is not None:
        row["camera_moves_per_minute"] = round(len(conduct.looks.rows) / minutes, 1)
        row["screens_per_minute"] = round(attention.screen_changes(conduct.looks, game.screen) / minutes, 1)
        row["off_screen_share"] = round(float(off_screen.mean()), 4) if len(off_screen) else None
    orders = int(np.count_nonzero(actions["gesture"] <= log.REPEAT))
    if game.has_mouse:
        tells = find_tells(actions, conduct.looks, off_screen, minutes, game.clock)
        row["tells"] = {name: evidence._asdict() for name, evidence in tells.items()}
        row["machine_like"] = is_machine_like(tells, orders)
    if (actions["flags"] & log.BY_API).any():
        row["used_api"] = True
    elif game.marks_api and orders:
        row["used_api"] = False
    return row


def list_actions(conduct: Conduct, actions: np.ndarray) -> Iterator[tuple]:
    """As ACTION_COLUMNS."""
    columns = actions[["tick", "kind", "gesture", "weight", "target", "x", "y", "ability", "unit_count"]]
    for tick, kind, gesture, weight, target, x, y, ability, units in columns.tolist():
        place = (None, None) if math.isnan(x) else (round(x, 2), round(y, 2))
        what = (log.KINDS[kind], log.GESTURES[gesture], weight, log.TARGETS[target] or None)
        yield (conduct.seconds(tick), tick, *what, *place, None if ability == log.NO_ABILITY else ability, units)


def _list_peak(conduct: Conduct, peak: Peak) -> Row:
    first, last = conduct.actions["tick"].searchsorted([peak.start, peak.end])
    actions = [
        dict(zip(ACTION_COLUMNS, row, strict=True)) for row in list_actions(conduct, conduct.actions[first:last])
    ]
    return {
        "start": conduct.seconds(peak.start),
        "end": conduct.seconds(peak.end),
        "apm": peak.per_minute,
        "actions": actions,
    }
