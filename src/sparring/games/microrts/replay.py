"""Replay recorded games, and turn them into the decisions that an agent would have faced.

A recording holds every engine action, so replaying it needs neither the players nor the pathfinder.
"""

import threading

import numpy as np

from sparring.errors import SparringError
from sparring.games.microrts import turns
from sparring.games.microrts.actions import (
    ACTIONS,
    LONG_WAIT,
    LONG_WAIT_CYCLES,
    SHORT_WAIT,
    action_for,
    fill_mask,
    is_awake,
    take_action,
)
from sparring.games.microrts.engine import first_seat_payoff, is_decided, play_cycle
from sparring.games.microrts.entities import ENTITIES, list_entities
from sparring.games.microrts.features import OBSERVATION_SIZE, observe
from sparring.games.microrts.orders import append_order, note_plan
from sparring.games.microrts.rules import SECONDS_PER_CYCLE, Rules
from sparring.games.microrts.snapshot import Snapshot, snapshot
from sparring.games.microrts.state import (
    ATTACK,
    CHANCE,
    EVENTS,
    NONE,
    PLAYER,
    WAIT,
    Arena,
    Match,
    find_unit,
    match_at,
    new_arena,
)
from sparring.games.protocol import Examples
from sparring.jit import inlined, kernel
from sparring.records.recording import Recording

LATER, SEAT, UNIT, SOURCE, KIND, A, B = range(7)
_BROKEN = -1.0


class Replays:
    """The games of one recording. Safe to use from several threads."""

    def __init__(self, recording: Recording, rules: Rules, *, entities: bool = False) -> None:
        self._recording, self._rules = recording, rules
        self._width = OBSERVATION_SIZE + entities * ENTITIES.size
        self._local = threading.local()

    def state(self, game: int, cycle: int | None = None) -> Snapshot:
        """The whole state of a game at a cycle, by default its last."""
        arena, _ = self._replay(game, 0, cycle)
        return snapshot(arena, 0)

    def examples(self, game: int) -> Examples:
        room = 2 * len(self._recording.moves[game]) + 1024
        while len((examples := self._replay(game, room)[1]).action) == room:
            room *= 4
        return examples

    def _replay(self, game: int, room: int, stop_at: int | None = None) -> tuple[Arena, Examples]:
        summary, moves = self._recording.games[game], self._recording.moves[game]
        if not hasattr(self._local, "arena"):
            self._local.arena = new_arena(self._rules, 1)
        arena = self._local.arena
        turns.start(arena, 0, 0, turns.OUTSIDER, turns.OUTSIDER)
        out = Examples(
            np.empty((room, self._width), np.int8),
            np.empty((room, ACTIONS), bool),
            np.empty((room, 1), np.int64),
            np.empty(room, np.int64),
            np.empty((room, len(EVENTS)), np.float32),
        )
        last = round(min(summary.seconds / SECONDS_PER_CYCLE, self._rules.max_cycles))
        until = last if stop_at is None else min(stop_at, last)
        count, payoff = _replay(arena, moves, until, out)
        ends_alike = payoff == summary.payoff and moves[:, LATER].sum() < last
        if payoff == _BROKEN or arena.heads["time"][0] != until or (until == last and not ends_alike):
            raise SparringError(f"game {game + 1} does not replay to its recorded result")
        return arena, Examples(*(column[:count] for column in out))


@kernel
def _replay(arena: Arena, moves: np.ndarray, until: int, out: Examples) -> tuple[int, float]:
    """Play up to a cycle, filling `out` while it has room. Returns the number of examples and the payoff."""
    match = match_at(arena, 0)
    count = row = previous = 0
    while match.head.time < until and not is_decided(match):
        while row < len(moves) and previous + moves[row, LATER] == match.head.time:
            move, previous = moves[row], match.head.time
            index = find_unit(match, move[UNIT])
            if index == NONE or match.units[index].owner != move[SEAT] or move[SEAT] < 0:
                return count, _BROKEN
            if not append_order(match, index, move[SOURCE], move[KIND], move[A], move[B]):
                return count, _BROKEN
            row += 1
        if row < len(moves) and previous + moves[row, LATER] < match.head.time:
            return count, _BROKEN
        for index in range(match.head.units):
            unit = match.units[index]
            if count < len(out.action) and unit.owner >= 0 and unit.action == NONE:
                count += _label(match, index, moves[row:], previous, out, count)
        play_cycle(match)
    return count, first_seat_payoff(match)


@kernel
def _label(match: Match, index: int, future: np.ndarray, previous: int, out: Examples, at: int) -> bool:
    """Write what the player did with an idle unit, if an agent would have been asked or the player acted."""
    unit = match.units[index]
    chosen = NONE
    for position in range(match.head.orders):
        order = match.orders[position]
        # The first such order is the player's: a slip comes after the order that it replaces.
        if order.unit == index and WAIT < order.kind <= ATTACK:
            chosen = position
            break
    if chosen == NONE and not is_awake(match, unit):
        return False
    usable = fill_mask(match, unit, out.mask[at]) > 0
    order = match.orders[max(chosen, 0)]
    if chosen == NONE:
        action = SHORT_WAIT if usable and _acts_soon(match, unit.id, future, previous) else LONG_WAIT
    else:
        action = action_for(unit.owner, order.kind, order.a, order.b)
        usable = order.source != CHANCE and action != NONE and out.mask[at, action]
    if usable:
        observe(match, index, out.observation[at])
        list_entities(match, index, out.observation[at, OBSERVATION_SIZE:])
        out.action[at, 0], out.seat[at] = action, unit.owner
        for event in range(len(EVENTS)):
            out.tally[at, event] = match.tally[unit.owner, event]
    if chosen == NONE:
        take_action(match, index, action, PLAYER)
    else:
        note_plan(match, index, order.kind, order.a, order.b)
    return usable


@inlined
def _acts_soon(match: Match, unit_id: int, future: np.ndarray, cycle: int) -> bool:
    """Whether the unit acts before a long wait would be half over."""
    for move in future:
        cycle += move[LATER]
        if cycle > match.head.time + LONG_WAIT_CYCLES // 2:
            break
        if move[UNIT] == unit_id and WAIT < move[KIND] <= ATTACK:
            return True
    return False
