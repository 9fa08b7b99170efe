"""One game that a person plays or watches, advanced a little at a time by a page."""

import abc
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from sparring.agents.policy import Caller
from sparring.core.errors import SparringError
from sparring.core.protocol import Game, Step
from sparring.core.seeded_records import open_matches
from sparring.core.settings import Settings
from sparring.play.contest import Pairing, Result
from sparring.play.match_batch import MatchBatch
from sparring.play.player import Player, options_for
from sparring.web.server import STATIC

Reply = dict[str, Any]


class Request(Settings):
    """What a page sends to `/advance`."""

    cycles: int = Field(default=0, ge=0, le=200)  # Of a real-time game, to play on by.
    move: int | None = None


class PlaySession(abc.ABC):
    """A game's viewer. It is made from the game, the pairing, whether the person only watches, and a generator."""

    page: Path  # The HTML file. The scripts and styles beside it are served too.
    request_type: type[Request] = Request
    can_play, can_watch = True, False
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


def result_so_far(pairing: Pairing, step: Step, moves: np.ndarray) -> Result:
    is_over = bool(len(step.ended))
    payoff, cut_off = (float(step.payoff[0]), bool(step.cut_off[0])) if is_over else (0.5, True)
    return Result(
        pairing, payoff, round(float(step.seconds[0]), 3), cut_off, 0, np.zeros((2, 0)), moves, is_abandoned=not is_over
    )


class TurnSession(PlaySession):
    """The person plays a game of turns. The page gets the game's text and the legal moves, and sends back a move."""

    page = STATIC / "turns.html"

    def __init__(self, game: Game, pairing: Pairing, is_watched: bool, random: np.random.Generator) -> None:
        if len(game.spec.heads) > 1 or game.spec.layout.reals:
            raise SparringError(f"The page offers one choice, and an action in {game.spec.name} has other parts.")
        self._pairing, self._person, self._rows = pairing, Caller(), list[int]()
        self._seat, self._has_moved = game.spec.sides.index(pairing.side), False
        players = pairing._replace(player=Player(pairing.player.name, self._person)).seating
        self.matches = open_matches(game, 1, options_for(players)._replace(record=True))
        self._batch = MatchBatch(game.spec, self.matches, 1, random)
        self._batch.start(np.zeros(1, int), np.array([pairing.seed]), players)
        self._play_on()

    @property
    def observation(self) -> np.ndarray | None:
        """What the person's seat sees, until the game is over."""
        return self._step.observation[self._rows[0]] if self._rows else None

    def scene(self) -> Reply:
        return {"players": [player.name for player in self._pairing.seating], "seat": self._pairing.side}

    def advance(self, request: Request) -> Reply:
        if request.move is not None:
            if request.move not in self._legal():
                raise SparringError(f"{request.move} is not a legal move now.")
            self._choices.action[self._rows.pop(0)], self._has_moved = request.move, True
            self._play_on()
        described = self.matches.describe(0, int(self._step.seat[self._rows[0]]) if self._rows else self._seat)
        text, names = described or ("" if self.observation is None else np.array2string(self.observation), {})
        moves = [[move, names.get(move, str(move))] for move in self._legal()]
        return {"text": text, "moves": moves, "payoff": self.result and self.result.payoff}

    def so_far(self) -> Result | None:
        return result_so_far(self._pairing, self._step, self.matches.moves(0)) if self._has_moved else None

    def _legal(self) -> list[int]:
        return np.flatnonzero(self._step.mask[self._rows[0]]).tolist() if self._rows else []

    def _play_on(self) -> None:
        while not self._rows and not self.result:
            self._step, self._choices = self._batch.step()
            self._rows = self._batch.rows_of(self._person, self._step).tolist()
            if len(self._step.ended):
                self.result = result_so_far(self._pairing, self._step, self.matches.moves(0))
