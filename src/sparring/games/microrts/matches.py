"""A batch of microRTS matches behind the `Matches` protocol."""

from collections.abc import Sequence

import numpy as np

from sparring.games.microrts import turns
from sparring.games.microrts.actions import ACTIONS
from sparring.games.microrts.entities import ENTITIES
from sparring.games.microrts.features import OBSERVATION_SIZE
from sparring.games.microrts.rules import OPENING_CYCLES, Rules
from sparring.games.microrts.rushes import RUSHES
from sparring.games.microrts.state import LOG_COLUMNS, NONE, VACANT, new_arena
from sparring.games.protocol import Matches, Step

_FIRST_RECORDED = LOG_COLUMNS.index("cycle")
# A recording holds the cycles since the previous move in place of the cycle, which packs far better.
MOVE_COLUMNS = ("cycles_later", *LOG_COLUMNS[_FIRST_RECORDED + 1 :])


class NativeMatches(Matches):
    """Matches in the Numba engine. When `paced`, each waits at the end of every cycle until it is marked TICKED."""

    def __init__(
        self,
        rules: Rules,
        count: int,
        *,
        record: bool = False,
        slips: float = 0.0,
        opening: int = OPENING_CYCLES,
        paced: bool = False,
        entities: bool = False,
    ) -> None:
        self.arena = new_arena(rules, count, record=record)
        template = self.arena.heads[-1]
        template["slips"], template["opening"], template["paced"] = slips, opening, paced
        self._out = turns.Outputs(
            match=np.zeros(count, np.int32),
            seat=np.zeros(count, np.int32),
            observation=np.zeros((count, OBSERVATION_SIZE + entities * ENTITIES.size), np.int8),
            mask=np.zeros((count, ACTIONS), bool),
            ended=np.zeros(count, np.int32),
            seconds=np.zeros(count, np.float32),
            payoff=np.zeros(count, np.float32),
            cut_off=np.zeros(count, bool),
            fingerprint=np.zeros(count, np.uint64),
        )
        self._decisions = 0
        self._moves: list[list[list[int]]] = [[] for _ in range(count)]
        self.latest_orders: list[list[int]] = []  # Rows of LOG_COLUMNS for the cycles played in the last step.

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        if not 0 <= match < len(self._moves) or self.arena.heads["status"][match] != VACANT:
            raise ValueError(f"Place {match} is not one of the empty places.")
        first, second = (turns.AGENT if name is None else RUSHES.get(name, turns.OUTSIDER) for name in players)
        turns.start(self.arena, match, seed, first, second)
        self._moves[match] = []

    def step(self, actions: np.ndarray) -> Step:
        out = self._out
        actions = np.ascontiguousarray(actions, np.int64)
        if actions.shape != (self._decisions,):
            raise ValueError(f"Expected {self._decisions} actions, got an array of shape {actions.shape}.")
        if (row := turns.first_illegal(out.mask, actions)) != NONE:
            raise ValueError(f"Action {actions[row]} is not legal in match {out.match[row]}.")
        count, endings = turns.advance(self.arena, actions, out)
        self._decisions = count
        self._drain_log()
        decisions = (out.match[:count], out.seat[:count], out.observation[:count], out.mask[:count])
        tally = self.arena.tallies[:-1]
        return Step(*decisions, out.ended[:endings], out.seconds, tally, out.payoff, out.cut_off, out.fingerprint)

    def _drain_log(self) -> None:
        log = self.arena.log
        self.latest_orders = log[1 : 1 + log[0, 0]].tolist()
        log[0, 0] = 0
        for row in self.latest_orders:
            self._moves[row[0]].append(row)

    def moves(self, match: int) -> np.ndarray:
        moves = np.array(self._moves[match], np.int32).reshape(-1, len(LOG_COLUMNS))[:, _FIRST_RECORDED:].copy()
        moves[:, 0] = np.diff(moves[:, 0], prepend=0)
        return moves
