"""Run a batch of matches: collect each seat's orders, play the cycle, and stop wherever an agent must decide."""

from typing import NamedTuple

import numpy as np

from sparring.core.jit import inlined, kernel
from sparring.games.microrts import limited_turns
from sparring.games.microrts.actions import LONG_WAIT, fill_mask, is_awake, random_order, take_action
from sparring.games.microrts.engine import first_seat_payoff, is_decided, play_cycle, update_vision
from sparring.games.microrts.entities import list_entities
from sparring.games.microrts.features import OBSERVATION_SIZE, observe
from sparring.games.microrts.limit_state import LimitState
from sparring.games.microrts.orders import append_order, give_order, is_idle, pursue_goals
from sparring.games.microrts.rules import SECONDS_PER_CYCLE
from sparring.games.microrts.rushes import play_rush
from sparring.games.microrts.state import (
    ATTACK,
    AWAITING_TICK,
    CHANCE,
    MOVE,
    NONE,
    PLAYER,
    RUNNING,
    SLIPPED,
    TICKED,
    VACANT,
    WAIT,
    Arena,
    Match,
    cell_at,
    match_at,
    random_below,
    reset,
)
from sparring.games.microrts.unit_types import is_mobile

# Who plays a seat. A higher number is the unit type of a rush.
AGENT, OUTSIDER = 0, 1
_ENDED = -2
_MILLION = 1_000_000


class StepBuffers(NamedTuple):
    """Where `advance` writes: the fields of a `Step`, at full length."""

    match: np.ndarray
    seat: np.ndarray
    observation: np.ndarray
    mask: np.ndarray
    ended: np.ndarray
    seconds: np.ndarray
    payoff: np.ndarray
    cut_off: np.ndarray
    fingerprint: np.ndarray


@kernel
def start(arena: Arena, place: int, seed: int, first_player: int, second_player: int) -> None:
    reset(arena, place, seed, first_player, second_player)
    update_vision(match_at(arena, place))


@kernel
def first_illegal(mask: np.ndarray, actions: np.ndarray) -> int:
    for row in range(len(actions)):
        if not (0 <= actions[row] < mask.shape[1] and mask[row, actions[row]]):
            return row
    return NONE


@kernel
def advance(arena: Arena, limit_state: LimitState | None, actions: np.ndarray, out: StepBuffers) -> tuple[int, int]:
    """Apply one action to each match that asked, and play on. Returns the numbers of decisions and of endings.

    Without a limit state, Numba compiles none of the code for limits.
    """
    answered = decisions = endings = 0
    for place in range(len(arena.heads) - 1):
        match = match_at(arena, place)
        head = match.head
        if head.status != RUNNING and head.status != TICKED:
            continue
        if head.asked != NONE:
            if limit_state is None:
                take_action(match, head.asked, actions[answered], PLAYER)
            else:
                limited_turns.answer(match, limit_state, head.asked, actions[answered])
            answered += 1
        asked = _play_until_asked(match, limit_state, arena.log, out.mask[decisions])
        head.asked = max(asked, NONE)
        out.seconds[place] = head.time * SECONDS_PER_CYCLE
        if asked >= 0:
            out.match[decisions], out.seat[decisions] = place, head.turn
            show(match, limit_state, asked, out.observation[decisions])
            decisions += 1
        elif asked == _ENDED:
            _settle(match, out)
            out.ended[endings] = place
            endings += 1
    return decisions, endings


@inlined
def show(match: Match, limit_state: LimitState | None, index: int, observation: np.ndarray) -> None:
    if limit_state is None:
        observe(match, index, observation)
        list_entities(match, index, observation[OBSERVATION_SIZE:])
    else:
        limited_turns.show(match, limit_state, index, observation)


@inlined
def _settle(match: Match, out: StepBuffers) -> None:
    head, payoff = match.head, first_seat_payoff(match)
    head.status = VACANT
    out.payoff[head.place], out.cut_off[head.place] = payoff, not is_decided(match)
    out.fingerprint[head.place] = head.fingerprint


@inlined
def _play_until_asked(match: Match, limit_state: LimitState | None, log: np.ndarray, mask: np.ndarray) -> int:
    """The index of the unit that an agent must order, _ENDED, or NONE if the match is waiting for the caller."""
    head = match.head
    while not is_decided(match) and head.time < head.max_cycles:
        while head.turn < 2:
            player = head.player[head.turn]
            if head.time < head.opening:
                _order_at_random(match, head.turn, mask)
            elif player == AGENT:
                asked = (
                    _next_to_ask(match, mask)
                    if limit_state is None
                    else limited_turns.next_to_ask(match, limit_state, mask)
                )
                if asked != NONE:
                    return asked
                if limit_state is not None:
                    pursue_goals(match, head.turn)
            elif player != OUTSIDER:
                play_rush(match, head.turn, player)
                pursue_goals(match, head.turn)
            head.turn += 1
            head.cursor = 0
        if head.paced and head.status != TICKED:
            head.status = AWAITING_TICK
            return NONE
        if head.recorded and log[0, 0] + len(match.orders) >= len(log):
            return NONE
        for seat in range(2):
            if head.player[seat] == OUTSIDER:
                pursue_goals(match, seat)
        _finish_cycle(match, log)
        if limit_state is not None:
            limited_turns.after_cycle(match, limit_state)
    return _ENDED


@inlined
def _order_at_random(match: Match, seat: int, mask: np.ndarray) -> None:
    for index in range(match.head.units):
        unit = match.units[index]
        if unit.owner == seat and is_idle(unit):
            action = random_order(match, unit, mask)
            if action != NONE:
                take_action(match, index, action, CHANCE)


@inlined
def _next_to_ask(match: Match, mask: np.ndarray) -> int:
    head = match.head
    for index in range(head.cursor, head.units):
        unit = match.units[index]
        if unit.owner == head.turn and is_idle(unit) and is_awake(match, unit):
            if fill_mask(match, unit, mask) > 0:
                head.cursor = index + 1
                return index
            take_action(match, index, LONG_WAIT, PLAYER)
    return NONE


@inlined
def _finish_cycle(match: Match, log: np.ndarray) -> None:
    head = match.head
    if head.slips > 0:
        _slip(match)
    for order in match.orders[: head.orders]:
        unit = match.units[order.unit]
        if order.kind != WAIT:
            for part in (head.time, unit.id, order.kind, order.a, order.b):
                head.fingerprint = (head.fingerprint ^ np.uint64(part)) * np.uint64(0x100000001B3)
        if head.recorded:
            log[0, 0] += 1
            row = (head.place, order.unit, head.time, unit.owner, unit.id, order.source, order.kind, order.a, order.b)
            for column in range(len(row)):
                log[log[0, 0], column] = row[column]
    play_cycle(match)
    head.turn, head.status = 0, RUNNING


@kernel
def _slip(match: Match) -> None:
    """Replace some actions by a step in a random direction, so that recordings show players recovering."""
    for order in match.orders[: match.head.orders]:
        can_slip = order.source < CHANCE and WAIT < order.kind <= ATTACK and is_mobile(match.units[order.unit].type)
        slips = can_slip and random_below(match, _MILLION) < match.head.slips * _MILLION
        if slips and append_order(match, order.unit, CHANCE, MOVE, random_below(match, 4), 0):
            order.source = SLIPPED


@kernel
def order_from_outside(arena: Arena, place: int, seat: int, x: int, y: int, kind: int, a: int, b: int) -> bool:
    """Order an OUTSIDER's unit at (x, y), in a match that awaits its tick. A unit takes one action a cycle."""
    match = match_at(arena, place)
    if not (0 <= x < match.head.width and 0 <= y < match.head.height):
        return False
    index = match.grid[cell_at(match, x, y)]
    if index < 0 or match.units[index].owner != seat or (kind <= ATTACK and match.units[index].plan != NONE):
        return False
    return give_order(match, index, PLAYER, kind, a, b)
