"""A microRTS game that a person plays or watches, as it is played or from its recording."""

import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from sparring.agents.agent import agent_in
from sparring.core.recording import Recording
from sparring.games.microrts import frames
from sparring.games.microrts.game import MicroRTS, recorded_rules
from sparring.games.microrts.mouse import Mouse, MouseOrder
from sparring.games.microrts.rules import OPENING_CYCLES
from sparring.games.microrts.state import AWAITING_TICK, ORDER_GIVEN
from sparring.play.contest import Pairing, Result
from sparring.play.match_batch import MatchBatch
from sparring.play.player import Player, options_for
from sparring.web.play_sessions import PlaySession, Reply, Request, result_so_far

_PAGE = Path(__file__).with_name("static") / "microrts.html"
_BY_HAND = Player("by hand")
# Fitted to 200 of the champions' games against themselves. They hold for microRTS's default rewards.
_LOGIT_PER_VALUE, _EVEN_VALUE = 2.2, 0.25
_SECONDS_TO_LOOK = 10  # A person who gave no order and left sooner never began the game.


class _Request(Request):
    orders: list[MouseOrder] = Field(default=[], max_length=64)


class MicroRtsSession(PlaySession):
    """The pairing's player is the person, unless they are only watching."""

    page, request_type, can_watch = _PAGE, _Request, True

    def __init__(self, game: MicroRTS, pairing: Pairing, is_watched: bool, random: np.random.Generator) -> None:
        self._game, self._pairing, self._seat = game, pairing, None if is_watched else pairing.side
        self._players = [_BY_HAND if side == self._seat else player for side, player in enumerate(pairing.seating)]
        self._matches = game.paced_match(options_for(self._players)._replace(record=True), OPENING_CYCLES * is_watched)
        self._batch, self._arena = MatchBatch(game.spec, self._matches, 1, random), self._matches.arena
        self._batch.start(np.zeros(1, int), np.array([pairing.seed]), self._players)
        self._mouse = None if self._seat is None else Mouse(self._arena, self._seat)
        self._estimates: list[float | None] = [None, None]
        self._settle()

    def scene(self) -> Reply:
        names = [player.name for player in self._pairing.seating]
        return frames.scenery(self._game.rules) | {"players": names, "seat": self._seat}

    def advance(self, request: Any) -> Reply:
        shown = [] if request.cycles else [self._frame()]
        for order in request.orders:
            if self._mouse and not self.result:
                self._mouse.give(order)
        while len(shown) < request.cycles and not self.result:
            if self._mouse:
                self._mouse.carry_on()
            self._matches.allow_cycle()
            self._settle()
            shown.append(self._frame())
        return {"frames": shown, "payoff": self.result and self.result.payoff}

    def so_far(self) -> Result | None:
        has_played = (
            self._seat is not None
            and self._step.seconds[0]
            and (self._step.tally[0, self._seat, ORDER_GIVEN] or self._step.seconds[0] > _SECONDS_TO_LOOK)
        )
        return result_so_far(self._pairing, self._step, self._matches.moves(0)) if has_played else None

    def _settle(self) -> None:
        """Let the agents give this cycle's orders."""
        while True:
            self._step, choices = self._batch.step()
            for seat, value, win in zip(self._step.seat, choices.value.tolist(), choices.win.tolist(), strict=True):
                if agent := agent_in(self._players[seat].policy):
                    guess = (1 + math.tanh(_LOGIT_PER_VALUE * (value - _EVEN_VALUE) / 2)) / 2
                    self._estimates[seat] = round(win if agent.architecture.win_head else guess, 3)
            if len(self._step.ended):
                self.result = result_so_far(self._pairing, self._step, self._matches.moves(0))
            if self.result or self._arena.heads["status"][0] == AWAITING_TICK:
                return

    def _frame(self) -> frames.Frame:
        found = frames.frame(self._arena, self._seat)
        # Under fog, the opponent's camera and hopes would give it away.
        if self._seat is None or not self._game.rules.fog:
            found |= {"cameras": self._matches.cameras(0), "estimates": list(self._estimates)}
        return found | {
            "queued": {unit: len(queue) for unit, queue in self._mouse.queues.items()} if self._mouse else {}
        }


class MicroRtsReplay(PlaySession):
    page = _PAGE

    def __init__(self, recording: Recording, game: int) -> None:
        self._rules, self._summary = recorded_rules(recording), recording.games[game]
        self._frames = frames.recorded_frames(recording, game)

    def scene(self) -> Reply:
        return frames.scenery(self._rules) | {"players": self._summary.players, "seat": None}

    def advance(self, request: Request) -> Reply:
        shown = list(itertools.islice(self._frames, wanted := max(request.cycles, 1)))
        return {"frames": shown, "payoff": self._summary.payoff if len(shown) < wanted else None}
