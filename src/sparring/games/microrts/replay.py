"""Replay recorded games, and turn them into the decisions that an agent would have faced.

A recording holds every engine action, so replaying it needs neither the players nor the pathfinder.
"""

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.jit import inlined, kernel
from sparring.core.limits import Limits
from sparring.core.protocol import Examples
from sparring.core.recording import Recording
from sparring.games.microrts import limited_turns, turns
from sparring.games.microrts.actions import (
    LONG_WAIT,
    LONG_WAIT_CYCLES,
    SHORT_WAIT,
    action_for,
    fill_mask,
    is_awake,
    take_action,
)
from sparring.games.microrts.commands import LONGEST_WAIT, carry_out, fill_commands
from sparring.games.microrts.engine import first_seat_payoff, is_decided, play_cycle
from sparring.games.microrts.entities import ENTITIES
from sparring.games.microrts.limit_state import LimitState, bind, new_limit_state
from sparring.games.microrts.matches import view_sizes
from sparring.games.microrts.orders import note_plan
from sparring.games.microrts.perception import perceive
from sparring.games.microrts.recorded import BROKEN, KIND, LATER, UNIT, feed_cycle
from sparring.games.microrts.relabelling import relabel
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
    match_at,
    new_arena,
)


class Replays:
    """The games of one recording.

    Under limits, every second pair of games is relabelled with lasting orders. The others are left as they were played,
    so that the same network can also stand in for the recorded players, without limits.
    """

    def __init__(
        self, recording: Recording, rules: Rules, *, entities: bool = False, limits: Limits | None = None
    ) -> None:
        self._recording, self._rules, self._limits = recording, rules, limits
        width, self._actions = view_sizes(limits)
        self._width = width + entities * ENTITIES.size
        self._arena: Arena | None = None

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
        arena = self._arena = self._arena or new_arena(self._rules, 1)
        turns.start(arena, 0, 0, turns.OUTSIDER, turns.OUTSIDER)
        limit_state = None
        if self._limits is not None:
            limit_state = new_limit_state(arena)
            for seat in (0, 1):
                limit_state = bind(limit_state, np.zeros(1, int), seat, None if game // 2 % 2 else self._limits)
            limited_turns.begin(arena, limit_state, 0, True)
        out = Examples(
            np.empty((room, self._width), np.int8),
            np.empty((room, self._actions), bool),
            np.empty((room, 1), np.int64),
            np.empty(room, np.int64),
            np.empty((room, len(EVENTS)), np.float32),
        )
        last = round(min(summary.seconds / SECONDS_PER_CYCLE, self._rules.max_cycles))
        until = last if stop_at is None else min(stop_at, last)
        count, payoff = _replay(arena, limit_state, moves, until, out)
        ends_alike = payoff == summary.payoff and moves[:, LATER].sum() < last
        if payoff == BROKEN or arena.heads["time"][0] != until or (until == last and not ends_alike):
            raise SparringError(f"game {game + 1} does not replay to its recorded result")
        return arena, Examples(*(column[:count] for column in out))


@kernel
def _replay(
    arena: Arena, limit_state: LimitState | None, moves: np.ndarray, until: int, out: Examples
) -> tuple[int, float]:
    """Play up to a cycle, filling `out` while it has room. Returns the number of examples and the payoff."""
    match = match_at(arena, 0)
    count = row = previous = 0
    while match.head.time < until and not is_decided(match):
        row, previous = feed_cycle(match, moves, row, previous)
        if row == BROKEN:
            return count, BROKEN
        for index in range(match.head.units):
            unit = match.units[index]
            if count < len(out.action) and unit.owner >= 0 and unit.action == NONE:
                count += _label(match, limit_state, index, moves[row:], previous, out, count)
        play_cycle(match)
        if limit_state is not None:
            limited_turns.after_cycle(match, limit_state)
    return count, first_seat_payoff(match)


@kernel
def _label(
    match: Match, limit_state: LimitState | None, index: int, future: np.ndarray, previous: int, out: Examples, at: int
) -> bool:
    """Write what the player did with an idle unit, if an agent would have been asked or the player acted."""
    unit, mask = match.units[index], out.mask[at]
    kind, a, b, source = NONE, 0, 0, PLAYER
    for order in match.orders[: match.head.orders]:
        # The first such order is the player's: a slip comes after the order that it replaces.
        if order.unit == index and WAIT < order.kind <= ATTACK:
            kind, a, b, source = order.kind, order.a, order.b, order.source
            break
    view, shown = match, index
    if limit_state is not None:
        perceive(match, limit_state, unit.owner)
        view, shown = match_at(limit_state.perceived, 0), limited_turns.shown_as(limit_state, match, index)
    is_asked = is_awake(view, view.units[shown])
    if kind == NONE and not is_asked:
        return False
    usable = (
        fill_mask(match, unit, mask) if limit_state is None else fill_commands(match, limit_state, shown, mask)
    ) > 0
    acts_soon = kind == NONE and usable and _acts_soon(match, unit.id, future, previous)
    action = action_for(unit.owner, kind, a, b) if kind != NONE else SHORT_WAIT if acts_soon else LONG_WAIT
    if limit_state is not None and limit_state.seats[0, unit.owner].bound:
        action = relabel(match, limit_state, shown, (kind, a, b), acts_soon, future, previous, mask)
        usable &= is_asked or action not in (LONG_WAIT, LONGEST_WAIT)
    usable &= source != CHANCE and action != NONE and mask[action]
    if usable:
        turns.show(match, limit_state, index, out.observation[at])
        out.action[at, 0], out.seat[at] = action, unit.owner
        for event in range(len(EVENTS)):
            out.tally[at, event] = match.tally[unit.owner, event]
    wake_at = unit.wake_at
    if limit_state is None:
        if kind == NONE:
            take_action(match, index, action, PLAYER)
    elif usable or kind == NONE:
        carry_out(match, limit_state, shown, action if usable else LONG_WAIT, True)
        wake_at = unit.wake_at
    if kind != NONE:
        note_plan(match, index, kind, a, b)
        unit.wake_at = 0 if unit.goal == NONE else wake_at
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
