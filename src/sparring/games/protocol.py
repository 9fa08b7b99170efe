"""What the rest of sparring needs from a game: a batch of matches between two sides, stepped with arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from sparring.records.recording import Recording

OUTCOME_EVENTS = ("win", "loss", "draw")


@dataclass(frozen=True, kw_only=True)
class GameSpec:
    name: str  # As the user would type it, in full.
    variant: str  # Equal for two games exactly when they play alike, whatever they are called.
    interface: str  # An agent can play any game with the interface that it was trained on.
    observation_size: int
    observation_scale: float  # Observations are int8; times this, they are of order 1.
    actions: int
    events: tuple[str, ...]  # Starts with OUTCOME_EVENTS.
    scripted: tuple[str, ...]  # Players that run inside the game.
    move_columns: tuple[str, ...]


class Step(NamedTuple):
    """The decisions now due, and the state of every match. The arrays are valid until the next `start` or `step`."""

    match: np.ndarray  # int32 [decisions]
    seat: np.ndarray  # int32 [decisions]
    observation: np.ndarray  # int8 [decisions, observation_size]
    mask: np.ndarray  # bool [decisions, actions]: the legal ones
    ended: np.ndarray  # int [endings]: the matches that have just ended
    seconds: np.ndarray  # float32 [matches]: game time so far
    tally: np.ndarray  # float32 [matches, seats, events]: counts so far
    payoff: np.ndarray  # float32 [matches]: the first side's, from 0 to 1, once ended
    cut_off: np.ndarray  # bool [matches]: ended by the clock rather than by the rules
    fingerprint: np.ndarray  # uint64 [matches]: equal for matches with the same moves


class Examples(NamedTuple):
    """Decisions from recorded play."""

    observation: np.ndarray
    mask: np.ndarray
    action: np.ndarray
    seat: np.ndarray


class Matches(Protocol):
    """A fixed number of places for matches. A place is empty until started, and again once its match has ended."""

    @property
    def warnings(self) -> list[str]:
        """Anything that went wrong in play and bears on the results."""

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        """Begin a match in an empty place. Each seat has one of the game's own players, or None for the caller."""

    def step(self, actions: np.ndarray) -> Step:
        """Answer the previous step's decisions (at first there are none) and play on. A match may skip a step."""

    def moves(self, match: int) -> np.ndarray:
        """The int32 table [moves, move_columns] of a recorded match that has just ended."""


class Game(Protocol):
    @property
    def spec(self) -> GameSpec: ...

    @property
    def setup(self) -> dict[str, Any]:
        """JSON from which a recording can be replayed with no other file."""

    @property
    def recipe_defaults(self) -> dict[str, Any]:
        """Training settings that suit this game, in the shape of a recipe. Its `imitation` is for the default demos."""

    @property
    def default_demos(self) -> Path | None: ...

    def has_player(self, name: str) -> bool:
        """Whether this is one of the game's own players. Raises if it is meant as one but cannot play."""

    def matches(
        self,
        count: int,
        *,
        players: Sequence[str] = (),
        record: bool = False,
        slips: float = 0.0,
        cutoff_seconds: float | None = None,
    ) -> Matches:
        """At most `count` places, as many as `count_for` gives, where the named own players may be seated."""

    def count_for(self, count: int, players: Sequence[str]) -> int:
        """How many matches to run side by side, when `count` are wanted with these own players."""

    def demonstrations(self, recording: Recording) -> "Demonstrations":
        """Open a recording of this game, or of one with the same interface."""


class Demonstrations(Protocol):
    def examples(self, game: int) -> Examples:
        """Replay one game and return its decisions as an agent would have met them."""
