"""A batch of microRTS matches behind the `Matches` protocol."""

from collections.abc import Sequence

import numpy as np

from sparring.core.limits import Limits
from sparring.core.protocol import Matches, Step, count_outcomes
from sparring.games.microrts import commands, limit_state, limited_turns, turns
from sparring.games.microrts.actions import ACTIONS
from sparring.games.microrts.entities import ENTITIES
from sparring.games.microrts.features import OBSERVATION_SIZE
from sparring.games.microrts.rules import OPENING_CYCLES, Rules
from sparring.games.microrts.rushes import RUSHES
from sparring.games.microrts.state import AWAITING_TICK, LOG_COLUMNS, NONE, TICKED, VACANT, new_arena

_FIRST_RECORDED = LOG_COLUMNS.index("cycle")
# A recording holds the cycles since the previous move in place of the cycle, which packs far better.
MOVE_COLUMNS = ("cycles_later", *LOG_COLUMNS[_FIRST_RECORDED + 1 :])


def view_sizes(limits: Limits | None) -> tuple[int, int]:
    """Of an observation, and of a mask."""
    return (OBSERVATION_SIZE, ACTIONS) if limits is None else (commands.OBSERVATION_SIZE, commands.COMMANDS)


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
        limits: Limits | None = None,
    ) -> None:
        self.arena = new_arena(rules, count, record=record)
        template = self.arena.heads[-1]
        template["slips"], template["opening"], template["paced"] = slips, opening, paced
        self.limit_state = None if limits is None else limit_state.new_limit_state(self.arena)
        if limits is not None:
            self.bind(np.arange(count), (limits, limits))
        width, actions = view_sizes(limits)
        self._out = turns.StepBuffers(
            match=np.zeros(count, np.int32),
            seat=np.zeros(count, np.int32),
            observation=np.zeros((count, width + entities * ENTITIES.size), np.int8),
            mask=np.zeros((count, actions), bool),
            ended=np.zeros(count, np.int32),
            seconds=np.zeros(count, np.float32),
            payoff=np.zeros(count, np.float32),
            cut_off=np.zeros(count, bool),
            fingerprint=np.zeros(count, np.uint64),
        )
        self._decisions = 0
        self._moves: list[list[list[int]]] = [[] for _ in range(count)]
        self.latest_orders: list[list[int]] = []  # Rows of LOG_COLUMNS for the cycles played in the last step.

    def bind(self, matches: np.ndarray, limits: Sequence[Limits | None]) -> None:
        for seat, own in enumerate(limits):
            assert self.limit_state is not None
            self.limit_state = limit_state.bind(self.limit_state, matches, seat, own)

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        if not 0 <= match < len(self._moves) or self.arena.heads["status"][match] != VACANT:
            raise ValueError(f"Place {match} is not one of the empty places.")
        first, second = (turns.AGENT if name is None else RUSHES.get(name, turns.OUTSIDER) for name in players)
        turns.start(self.arena, match, seed, first, second)
        if self.limit_state is not None:
            limited_turns.begin(self.arena, self.limit_state, match, False)
        self._moves[match] = []

    def step(self, actions: np.ndarray) -> Step:
        out = self._out
        actions = np.ascontiguousarray(actions, np.int64)
        if actions.shape != (self._decisions,):
            raise ValueError(f"Expected {self._decisions} actions, got an array of shape {actions.shape}.")
        if (row := turns.first_illegal(out.mask, actions)) != NONE:
            raise ValueError(f"Action {actions[row]} is not legal in match {out.match[row]}.")
        count, endings = turns.advance(self.arena, self.limit_state, actions, out)
        self._decisions = count
        self._drain_log()
        decisions = (out.match[:count], out.seat[:count], out.observation[:count], out.mask[:count])
        tally = self.arena.tallies[:-1]
        step = Step(*decisions, out.ended[:endings], out.seconds, tally, out.payoff, out.cut_off, out.fingerprint)
        count_outcomes(step, step.ended, (0, 1))  # By microRTS's rules, a game that runs out of time is drawn.
        return step

    def _drain_log(self) -> None:
        log = self.arena.log
        self.latest_orders = log[1 : 1 + log[0, 0]].tolist()
        log[0, 0] = 0
        for row in self.latest_orders:
            self._moves[row[0]].append(row)

    def allow_cycle(self) -> None:
        """Let the paced matches that are waiting play one more."""
        status = self.arena.heads["status"]
        status[status == AWAITING_TICK] = TICKED

    def cameras(self, match: int) -> list[list[int] | None]:
        """For each seat that has one, its x, y, width and height."""
        if self.limit_state is None:
            return [None, None]
        fields = self.limit_state.seats[match][["has_camera", "camera_x", "camera_y", "camera_width", "camera_height"]]
        return [camera if has_camera else None for has_camera, *camera in fields.tolist()]

    def moves(self, match: int) -> np.ndarray:
        moves = np.array(self._moves[match], np.int32).reshape(-1, len(LOG_COLUMNS))[:, _FIRST_RECORDED:].copy()
        moves[:, 0] = np.diff(moves[:, 0], prepend=0)
        return moves
