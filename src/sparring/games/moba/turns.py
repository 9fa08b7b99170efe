"""Run a batch of matches from one round of decisions to the next."""

from typing import NamedTuple

import numpy as np

from sparring.core.jit import inlined, kernel
from sparring.games.moba import state as s
from sparring.games.moba import tables as t
from sparring.games.moba.choices import find_targets, give, mark_legal
from sparring.games.moba.engine import payoff_of, play_tick
from sparring.games.moba.features import observe
from sparring.games.moba.scripted import choose
from sparring.games.moba.state import NONE, Arena, Match, match_at


class StepBuffers(NamedTuple):
    match: np.ndarray
    seat: np.ndarray
    observation: np.ndarray
    mask: np.ndarray  # With a spare row, for the scripted team.
    ended: np.ndarray
    seconds: np.ndarray
    payoff: np.ndarray
    cut_off: np.ndarray
    fingerprint: np.ndarray
    given: np.ndarray  # [matches, seats]: the round's actions, the scripted team's too; NONE for the dead.
    keys: np.ndarray  # Working memory.


@kernel
def advance(arena: Arena, actions: np.ndarray, out: StepBuffers) -> tuple[int, int]:
    """Play one round of each match that has had its decisions. Returns how many decisions and endings follow."""
    for row in range(len(actions)):
        out.given[out.match[row], out.seat[row]] = actions[row]
    count = endings = 0
    for place in range(len(arena.heads)):
        match = match_at(arena, place)
        head = match.head
        if head.status == s.VACANT:
            continue
        payoff = _play_round(match, out.given[place]) if head.status == s.RUNNING else NONE
        out.seconds[place], out.cut_off[place] = head.time * t.SECONDS_PER_TICK, False
        out.given[place] = NONE
        if payoff != NONE or head.time >= head.cutoff:
            out.payoff[place], out.cut_off[place] = 0.5 if payoff == NONE else payoff, payoff == NONE
            out.fingerprint[place], out.ended[endings], head.status = head.fingerprint, place, s.VACANT
            endings += 1
            continue
        head.status = s.RUNNING
        for seat in range(2 * head.heroes):
            side, index = divmod(seat, head.heroes)
            if match.units[side, index].health <= 0:
                continue
            find_targets(match, side, index, out.keys)
            mask = out.mask[-1 if head.is_scripted[side] else count]
            mark_legal(match, side, index, mask)
            if head.is_scripted[side]:
                out.given[place, seat] = choose(match, side, index, mask)
            else:
                observe(match, side, index, out.observation[count])
                out.match[count], out.seat[count] = place, seat
                count += 1
    return count, endings


@inlined
def _play_round(match: Match, given: np.ndarray) -> float:
    for seat in range(len(given)):
        if given[seat] != NONE:
            give(match, seat // match.head.heroes, seat % match.head.heroes, given[seat])
    for _ in range(t.TICKS_PER_DECISION):
        play_tick(match)
        payoff = payoff_of(match)
        if payoff != NONE:
            return payoff
    return NONE
