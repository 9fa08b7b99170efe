"""A batch of matches behind the `Matches` protocol.

A record is a table of seats and actions, the scripted team's among them. Before them come the seed and each side's
delay, under the seat HEADER. So a game replays without its players, or their limits.
"""

import math
from collections.abc import Sequence

import numpy as np

from sparring.core.limits import Limits
from sparring.core.protocol import GameSpec, Matches, Options, Step
from sparring.games.moba import state as s
from sparring.games.moba import tables as t
from sparring.games.moba import turns
from sparring.games.moba.choices import ACTIONS
from sparring.games.moba.features import OBSERVATION_SIZE
from sparring.games.moba.upkeep import reset

MOVE_COLUMNS = ("seat", "action")
HEADER, HEADER_ROWS, WORD = -1, 4, 1 << 31


def ticks_in(seconds: float) -> int:
    """Rounded up, so that a limit is never looser than it was set."""
    return math.ceil(seconds / t.SECONDS_PER_TICK - 1e-9)


class MobaMatches(Matches):
    def __init__(self, spec: GameSpec, size: t.Size, count: int, options: Options) -> None:
        super().__init__(spec, count)
        self.arena = s.new_arena(size, count, min(ticks_in(options.cutoff_seconds or 1e6), t.LAST_TICK))
        self.tally = self.arena.tallies.reshape(self.tally.shape)
        rows = count * spec.seats
        self._out = turns.StepBuffers(
            np.zeros(rows, np.int32),
            np.zeros(rows, np.int32),
            np.zeros((rows, OBSERVATION_SIZE), np.int8),
            np.zeros((rows + 1, ACTIONS), bool),
            np.zeros(count, np.int32),
            *(self.seconds, self.payoff, self.cut_off, self.fingerprint),
            np.full((count, spec.seats), s.NONE, np.int8),
            np.zeros(t.MOST_HEROES, np.int64),
        )
        self._decisions, self._heroes = 0, size.heroes
        self._headers = np.zeros((count, HEADER_ROWS), np.int64)
        self._rounds = np.zeros((count, s.MOST_DECISIONS, spec.seats), np.int8) if options.record else None
        self.bind(np.arange(count), (spec.limits, spec.limits))

    def bind(self, matches: np.ndarray, limits: Sequence[Limits | None]) -> None:
        heads = self.arena.heads
        for side, own in enumerate(each or Limits() for each in limits):
            heads["delay"][matches, side], heads["caps"][matches, side] = (
                ticks_in(own.reaction_seconds),
                len(own.orders),
            )
            for number, cap in enumerate(own.orders):
                heads["cap_ticks"][matches, side, number] = ticks_in(cap.seconds)
                heads["cap_most"][matches, side, number] = cap.most

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        heads, random = self.arena.heads, np.random.default_rng(seed)
        if heads["status"][match] != s.VACANT:
            raise ValueError(f"Place {match} is not one of the empty places.")
        heads["is_scripted"][match] = is_scripted = np.array([name is not None for name in players])
        for limit in ("delay", "caps"):
            heads[limit][match, is_scripted] = 0
        # Raw bits, because NumPy does not promise that its other draws stay the same, and recordings rest on these.
        bits = random.bit_generator.random_raw(2 + t.HERO_KINDS)
        reset(self.arena, match, bits[2:].argsort()[: self._heroes], bits[:2])
        self._headers[match] = *divmod(seed, WORD), *heads["delay"][match]
        if self._rounds is not None:
            self._rounds[match] = s.NONE

    def step(self, actions: np.ndarray) -> Step:
        out, asked = self._out, self._decisions
        actions = np.ascontiguousarray(actions, np.int64)
        if actions.shape != (asked,):
            raise ValueError(f"Expected {asked} actions, got an array of shape {actions.shape}.")
        if not (((actions >= 0) & (actions < ACTIONS)).all() and out.mask[np.arange(asked), actions].all()):
            raise ValueError("An action is not legal.")
        if self._rounds is not None:
            out.given[out.match[:asked], out.seat[:asked]] = actions
            places = np.flatnonzero(self.arena.heads["status"] == s.RUNNING)
            self._rounds[places, self.arena.heads["time"][places] // t.TICKS_PER_DECISION] = out.given[places]
        count, endings = turns.advance(self.arena, actions, out)
        self._decisions = count
        decisions = out.match[:count], out.seat[:count], out.observation[:count], out.mask[:count]
        return self.report(*decisions, out.ended[:endings])

    def moves(self, match: int) -> np.ndarray:
        assert self._rounds is not None
        rounds, seats = np.nonzero(self._rounds[match] != s.NONE)
        header = np.stack([np.full(HEADER_ROWS, HEADER), self._headers[match]], axis=1)
        return np.vstack([header, np.stack([seats, self._rounds[match, rounds, seats]], axis=1)]).astype(np.int32)
