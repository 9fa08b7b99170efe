"""One game that a person plays or watches, advanced a little at a time by a page."""

import abc
import itertools
import math
from typing import Any

import numpy as np
from pydantic import Field

from sparring.agents.agent import agent_in
from sparring.agents.policy import Choices, Policy, Turn
from sparring.core.errors import SparringError
from sparring.core.protocol import Game, Step
from sparring.core.recording import Recording
from sparring.core.seeded_records import open_matches
from sparring.core.settings import Settings
from sparring.games.microrts import frames
from sparring.games.microrts.game import MicroRTS, recorded_rules
from sparring.games.microrts.mouse import Mouse, MouseOrder
from sparring.games.microrts.rules import OPENING_CYCLES
from sparring.games.microrts.state import AWAITING_TICK, ORDER_GIVEN
from sparring.play.contest import Fixture, Result
from sparring.play.table import Player, Table, options_for

Reply = dict[str, Any]
_BY_HAND = Player("by hand")
# Fitted to 200 of the champions' games against themselves. They hold for microRTS's default rewards.
_LOGIT_PER_VALUE, _EVEN_VALUE = 2.2, 0.25
_SECONDS_TO_LOOK = 10  # A person who gave no order and left sooner never began the game.


class Request(Settings):
    cycles: int = Field(default=0, ge=0, le=200)
    orders: list[MouseOrder] = Field(default=[], max_length=64)
    move: int | None = None


class Sitting(abc.ABC):
    page: str
    result: Result | None = None  # Once a live game is over.

    @abc.abstractmethod
    def scene(self) -> Reply:
        """What does not change during the game."""

    @abc.abstractmethod
    def advance(self, request: Request) -> Reply:
        """Its `payoff` is the first side's once the game is over, and None until then."""

    def so_far(self) -> Result | None:
        """An unfinished game, if it can be recorded and is worth it."""
        return None


def result_so_far(fixture: Fixture, step: Step, moves: np.ndarray) -> Result:
    is_over = bool(len(step.ended))
    payoff, cut_off = (float(step.payoff[0]), bool(step.cut_off[0])) if is_over else (0.5, True)
    return Result(
        fixture, payoff, round(float(step.seconds[0]), 3), cut_off, 0, np.zeros((2, 0)), moves, is_abandoned=not is_over
    )


class RealTimeSitting(Sitting):
    """The fixture's player is the person, unless they are only watching."""

    page = "microrts.html"

    def __init__(self, game: MicroRTS, fixture: Fixture, is_watched: bool, random: np.random.Generator) -> None:
        self._game, self._fixture, self._seat = game, fixture, None if is_watched else fixture.side
        self._players = [_BY_HAND if side == self._seat else player for side, player in enumerate(fixture.seating)]
        self._matches = game.paced_match(options_for(self._players)._replace(record=True), OPENING_CYCLES * is_watched)
        self._table, self._arena = Table(game.spec, self._matches, 1, random), self._matches.arena
        self._table.seat(np.zeros(1, int), np.array([fixture.seed]), self._players)
        self._mouse = None if self._seat is None else Mouse(self._arena, self._seat)
        self._estimates: list[float | None] = [None, None]
        self._settle()

    def scene(self) -> Reply:
        names = [player.name for player in self._fixture.seating]
        return frames.scenery(self._game.rules) | {"players": names, "seat": self._seat}

    def advance(self, request: Request) -> Reply:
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
        return result_so_far(self._fixture, self._step, self._matches.moves(0)) if has_played else None

    def _settle(self) -> None:
        """Let the agents give this cycle's orders."""
        while True:
            self._step, choices = self._table.step()
            for seat, value, win in zip(self._step.seat, choices.value.tolist(), choices.win.tolist(), strict=True):
                if agent := agent_in(self._players[seat].policy):
                    guess = (1 + math.tanh(_LOGIT_PER_VALUE * (value - _EVEN_VALUE) / 2)) / 2
                    self._estimates[seat] = round(win if agent.architecture.win_head else guess, 3)
            if len(self._step.ended):
                self.result = result_so_far(self._fixture, self._step, self._matches.moves(0))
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


class RecordedSitting(Sitting):
    page = "microrts.html"

    def __init__(self, recording: Recording, game: int) -> None:
        self._rules, self._summary = recorded_rules(recording), recording.games[game]
        self._frames = frames.recorded_frames(recording, game)

    def scene(self) -> Reply:
        return frames.scenery(self._rules) | {"players": self._summary.players, "seat": None}

    def advance(self, request: Request) -> Reply:
        shown = list(itertools.islice(self._frames, wanted := max(request.cycles, 1)))
        return {"frames": shown, "payoff": self._summary.payoff if len(shown) < wanted else None}


class _Person(Policy):
    """Leaves its rows for the sitting to fill in."""

    def __init__(self) -> None:
        self.rows: list[int] = []

    def act(self, turn: Turn, rows: np.ndarray, out: Choices) -> None:
        self.rows = rows.tolist()


class TurnSitting(Sitting):
    page = "turns.html"

    def __init__(self, game: Game, fixture: Fixture, random: np.random.Generator) -> None:
        if len(game.spec.heads) > 1 or game.spec.layout.reals:
            raise SparringError(f"The page offers one choice, and an action in {game.spec.name} has other parts.")
        self._fixture, self._person = fixture, _Person()
        self._seat, self._has_moved = game.spec.sides.index(fixture.side), False
        players = fixture._replace(player=Player(fixture.player.name, self._person)).seating
        self._table = Table(game.spec, open_matches(game, 1, options_for(players)._replace(record=True)), 1, random)
        self._table.seat(np.zeros(1, int), np.array([fixture.seed]), players)
        self._play_on()

    def scene(self) -> Reply:
        return {"players": [player.name for player in self._fixture.seating], "seat": self._fixture.side}

    def advance(self, request: Request) -> Reply:
        if request.move is not None:
            if request.move not in self._legal():
                raise SparringError(f"{request.move} is not a legal move now.")
            self._choices.action[self._person.rows.pop(0)] = request.move
            self._has_moved = True
            self._play_on()
        rows = self._person.rows
        seat = int(self._step.seat[rows[0]]) if rows else self._seat
        described = self._table.matches.describe(0, seat)
        text, names = described or (np.array2string(self._step.observation[rows[0]]) if rows else "", {})
        moves = [[move, names.get(move, str(move))] for move in self._legal()]
        return {"text": text, "moves": moves, "payoff": self.result and self.result.payoff}

    def so_far(self) -> Result | None:
        return result_so_far(self._fixture, self._step, self._table.matches.moves(0)) if self._has_moved else None

    def _legal(self) -> list[int]:
        return np.flatnonzero(self._step.mask[self._person.rows[0]]).tolist() if self._person.rows else []

    def _play_on(self) -> None:
        while not self._person.rows and not self.result:
            self._step, self._choices = self._table.step()
            if len(self._step.ended):
                self.result = result_so_far(self._fixture, self._step, self._table.matches.moves(0))
