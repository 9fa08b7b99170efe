"""Turn recorded games into action logs, for the audit."""

import hashlib
from typing import Any

import numpy as np

from sparring.core.jit import inlined, kernel
from sparring.core.recording import Recording
from sparring.games.microrts import turns
from sparring.games.microrts.engine import play_cycle
from sparring.games.microrts.game import recorded_rules
from sparring.games.microrts.recorded import feed_cycle
from sparring.games.microrts.replay import Replays
from sparring.games.microrts.rules import SECONDS_PER_CYCLE
from sparring.games.microrts.state import (
    ADVANCE,
    ATTACK,
    GATHER,
    GO_TO,
    GUARD,
    HARVEST,
    HUNT,
    LOOK,
    MOVE,
    PLAYER,
    PRODUCE,
    RETURN,
    SLIPPED,
    STEP_X,
    STEP_Y,
    WAIT,
    Arena,
    Match,
    match_at,
    new_arena,
)
from sparring.games.microrts.unit_types import WORKER, is_mobile
from sparring.replays import action_log as log
from sparring.replays.action_log import ActionLog, Clock, Participant

SCREEN = (8.0, 8.0)
_RESULTS = {1.0: "win", 0.5: "tie", 0.0: "loss"}


class ActionLogs:
    """The games of one recording."""

    def __init__(self, recording: Recording) -> None:
        rules = recorded_rules(recording)
        self._recording, self._replays, self._arena = recording, Replays(recording, rules), new_arena(rules, 1)
        self._digest = hashlib.sha256(b"".join(moves.tobytes() for moves in recording.moves)).hexdigest()

    def of(self, game: int) -> ActionLog:
        summary, moves = self._recording.games[game], self._recording.moves[game]
        # This refuses a damaged game, so the kernel below need not.
        last = self._replays.state(game).cycle
        turns.start(self._arena, 0, 0, turns.OUTSIDER, turns.OUTSIDER)
        actions, before = np.zeros(len(moves), log.ACTION), self._arena.units[0].copy()
        deaths = np.zeros(len(moves), log.DEATH)
        action_count, death_count = _follow(self._arena, moves, last, before, actions, deaths)
        payoffs = (summary.payoff, 1 - summary.payoff)
        return ActionLog(
            game="microrts",
            players=tuple(
                Participant(name=name, last_tick=last, team=seat, result=_RESULTS.get(payoffs[seat]))
                for seat, name in enumerate(summary.players)
            ),
            actions=actions[:action_count],
            deaths=deaths[:death_count],
            clock=Clock(round(1 / SECONDS_PER_CYCLE), 1.0),
            screen=SCREEN,
            has_mouse=False,
            marks_api=False,
            match_key=f"{self._digest} {game}",
            map=self._recording.game.partition(":")[2],
        )


@kernel
def _follow(
    arena: Arena, moves: np.ndarray, until: int, before: np.ndarray, actions: np.ndarray, deaths: np.ndarray
) -> tuple[int, int]:
    match = match_at(arena, 0)
    row = previous = action_count = death_count = 0
    while match.head.time < until:
        row, previous = feed_cycle(match, moves, row, previous)
        for order in match.orders[: match.head.orders]:
            if order.kind == LOOK or (order.source in (PLAYER, SLIPPED) and order.kind != WAIT):
                _describe(match, order, actions[action_count])
                action_count += 1
        units = match.head.units
        for index in range(units):
            before[index] = match.units[index]
        play_cycle(match)
        # Survivors keep their order.
        survivors = 0
        for unit in before[:units]:
            if survivors < match.head.units and match.units[survivors].id == unit.id:
                survivors += 1
            elif unit.owner >= 0 and death_count < len(deaths):
                death = deaths[death_count]
                death.tick, death.x, death.y = match.head.time, unit.x, unit.y
                death.owner, death.killer = unit.owner, 1 - unit.owner
                death_count += 1
    return action_count, death_count


@inlined
def _describe(match: Match, order: Any, action: Any) -> None:
    unit, kind, a, b = match.units[order.unit], order.kind, order.a, order.b
    action.tick, action.player, action.gesture, action.weight = match.head.time, unit.owner, log.ORDER, 1
    action.ability, action.units, action.unit_count = kind, unit.id, 1
    action.target, action.x, action.y = log.POINT, np.nan, np.nan
    if is_mobile(unit.type) and MOVE <= kind <= PRODUCE and 0 <= a < len(STEP_X):
        action.x, action.y = unit.x + STEP_X[a], unit.y + STEP_Y[a]
    elif kind == ATTACK:
        action.x, action.y = unit.x + a, unit.y + b
    elif GO_TO <= kind <= GATHER or kind == ADVANCE:
        action.x, action.y = a, b
    else:
        action.target = log.NO_TARGET
    action.kind = log.PRODUCTION if kind == PRODUCE else log.ECONOMY if unit.type == WORKER else log.ARMY
    if kind in (ATTACK, HUNT):
        action.target, action.kind = log.ENEMY, log.ARMY
    elif kind in (ADVANCE, GUARD):
        action.kind = log.ARMY
    elif kind == LOOK:
        action.gesture, action.kind, action.weight = log.MOVE_CAMERA, log.CAMERA, order.source == PLAYER
        action.x, action.y = (a & 0xFFFF) + ((a >> 16) - 1) / 2, (b & 0xFFFF) + ((b >> 16) - 1) / 2
    elif kind in (HARVEST, GATHER, RETURN):
        action.target = log.FRIEND if kind == RETURN else log.NEUTRAL
