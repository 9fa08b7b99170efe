"""What the rest of sparring needs from a game: a batch of matches between two sides, stepped with arrays.

docs/guides/game-protocol.md is the guide to writing one.
"""

import abc
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from sparring.core.decision_log import DecisionLog
from sparring.core.errors import SparringError
from sparring.core.game_settings import GameSettings
from sparring.core.heads import ActionLayout, layout_of
from sparring.core.limits import Limits
from sparring.core.parts import ActionPart, ObservationPart, check_parts, options_of
from sparring.core.privacy import public_name
from sparring.core.recording import SUFFIX, Recording, read_recording, write_recording
from sparring.core.tree import Tree

NETWORK = "network"  # The general family of models.
OUTCOME_EVENTS = ("win", "loss", "draw")
Kind = Literal["perfect_information", "hidden_information", "real_time"]


class Entities(NamedTuple):
    """A list of things in view, which follows the observation when `Options.entities` asks for it.

    A row is: its cell on the grid, the action that picks it, then its features. The first two count from 1, and 0 means
    none. A row of zeros is empty.
    """

    rows: int
    features: int
    grid: tuple[int, int]  # Height and width.

    @property
    def size(self) -> int:
        return self.rows * (2 + self.features)


@dataclass(frozen=True, kw_only=True)
class GameSpec:
    name: str  # As the user would type it, in full.
    observation_size: int = 0  # It follows from `observation`, if that is given.
    heads: tuple[int, ...] = ()  # The options of each part of an action; 0 for a real number. It follows from `action`.
    observation: tuple[ObservationPart, ...] = ()  # Without them, it is one vector.
    action: tuple[ActionPart, ...] = ()  # Without them, each head is a choice with a mask of its own.
    family: str = NETWORK  # Of the models that play it.
    kind: Kind | None = "hidden_information"  # Decides the default recipe. None leaves that to `recipe_defaults`.
    sides: tuple[int, ...] = (0, 1)  # The side of each seat.
    events: tuple[str, ...] = ()
    variant: str = ""  # Equal for two games exactly when they play alike. By default the name.
    interface: str = ""  # An agent can play any game with the interface that it was trained on. By default the name.
    observation_type: Literal["float32", "int8"] = "float32"
    observation_scale: float | None = None  # Times this, observations are of order 1. None has it measured.
    payoff_range: float = 1.0  # A payoff of 1 is this much in the game's own units, and a payoff of 0 its negative.
    scripted: tuple[str, ...] = ()  # Players that run inside the game.
    move_columns: tuple[str, ...] = ()  # Empty if the game keeps no record of its own.
    entities: Entities | None = None
    strategy_events: tuple[str, ...] = ()  # The events whose order and presence make up a strategy.
    random_openings: bool = False  # If games are meant to differ, a repeat of one is no further evidence.
    has_slips: bool = False  # Whether it follows `Options.slips`.
    acts_at_once: bool = False  # Whether all act on every tick of a clock, whatever its kind. Limits need that.
    tick_seconds: float | None = None  # The step of a real-time game's clock. A recipe's reaction time needs it.
    limits: Limits | None = None  # Those that an agent is trained under, in a game that can enforce any.
    extends: str = ""  # An interface whose observations and actions are the first of this one's.
    wider_variant: str = ""  # That of a champion for many variants, this one among them.
    decision_cost: float = 0.0  # Roughly, in seconds of computing. A slow game gets smaller rollouts, used more often.

    def __post_init__(self) -> None:
        for field in ("variant", "interface"):
            object.__setattr__(self, field, getattr(self, field) or self.name)
        observation, action = tuple(self.observation), tuple(self.action)
        try:
            check_parts(observation, action)
        except ValueError as error:
            raise SparringError(f"{self.name} breaks the Game protocol: {error}.") from None
        size = sum(math.prod(part.shape) for part in observation) or self.observation_size
        heads = tuple(options_of(part, observation) for part in action) or self.heads
        if self.observation_size not in (0, size) or self.heads not in ((), heads):
            raise SparringError(
                f"{self.name} breaks the Game protocol: its parts give {size} numbers and heads {heads}."
            )
        vars(self).update(observation=observation, action=action, observation_size=size, heads=heads)

    @property
    def layout(self) -> ActionLayout:
        return layout_of(self.heads, self.action)

    @property
    def actions(self) -> int:
        """The length of a mask."""
        return self.layout.width

    @property
    def seats(self) -> int:
        return len(self.sides)

    def width(self, entities: bool) -> int:
        return self.observation_size + (self.entities.size if entities and self.entities else 0)


class Step(NamedTuple):
    """The decisions now due, and the state of every match. The arrays are valid until the next `start` or `step`."""

    match: np.ndarray  # int [decisions]
    seat: np.ndarray  # int [decisions]
    observation: np.ndarray  # [decisions, observation_size]
    mask: np.ndarray  # bool [decisions, actions]: the legal ones
    ended: np.ndarray  # int [endings]: the matches that have just ended
    seconds: np.ndarray  # float32 [matches]: game time so far
    tally: np.ndarray  # float32 [matches, seats, events]: counts so far
    payoff: np.ndarray  # float32 [matches]: the first side's, from 0 to 1, once ended
    cut_off: np.ndarray  # bool [matches]: ended by the clock rather than by the rules
    fingerprint: np.ndarray  # uint64 [matches]: equal for matches with the same moves; 0 if not kept


class Examples(NamedTuple):
    """Decisions from recorded play, in order of play."""

    observation: np.ndarray
    mask: np.ndarray
    action: np.ndarray  # [decisions, heads]
    seat: np.ndarray
    tally: np.ndarray  # [decisions, events]: the seat's counts so far


class Options(NamedTuple):
    """What the caller wants of a batch of matches."""

    players: Sequence[str] = ()  # The game's own players that may be seated.
    record: bool = False
    slips: float = 0.0
    cutoff_seconds: float | None = None
    entities: bool = False


class Matches(abc.ABC):
    """A fixed number of places for matches. A place is empty until started, and again once its match has ended."""

    def __init__(self, spec: GameSpec, count: int) -> None:
        self.seconds = np.zeros(count, np.float32)
        self.tally = np.zeros((count, spec.seats, len(spec.events)), np.float32)
        self.payoff = np.zeros(count, np.float32)
        self.cut_off = np.zeros(count, bool)
        self.fingerprint = np.zeros(count, np.uint64)

    @abc.abstractmethod
    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        """Begin a match in an empty place. Each side has one of the game's own players, or None for the caller."""

    @abc.abstractmethod
    def step(self, actions: np.ndarray) -> Step:
        """Answer the previous step's decisions (at first there are none) and play on. A match may skip a step.

        `actions` is [decisions] for a game with one head, and otherwise [decisions, heads].
        With a real number among the heads, they are all float64.
        """

    def bind(self, matches: np.ndarray, limits: Sequence[Limits | None]) -> None:
        """In a game whose spec has limits, give each side its own, or none, for the next matches in these places."""
        raise NotImplementedError

    def start_many(self, matches: np.ndarray, seeds: np.ndarray, players: Sequence[str | None]) -> None:
        for match, seed in zip(matches.tolist(), seeds.tolist(), strict=True):
            self.start(match, seed, players)

    def report(
        self, match: np.ndarray, seat: np.ndarray, observation: np.ndarray, mask: np.ndarray, ended: np.ndarray
    ) -> Step:
        """A step made of these decisions and endings, and this object's arrays."""
        standing = (self.seconds, self.tally, self.payoff, self.cut_off, self.fingerprint)
        return Step(match, seat, observation, mask, ended, *standing)

    @property
    def warnings(self) -> list[str]:
        """Anything that went wrong in play and bears on the results."""
        return []

    def describe(self, match: int, seat: int) -> tuple[str, dict[int, str]] | None:
        """For a person: what the seat can see, as text, and the names of its legal actions."""
        return None

    def moves(self, match: int) -> np.ndarray:
        """The int32 table [moves, move_columns] of a recorded match that has just ended."""
        raise NotImplementedError


def count_outcomes(step: Step, ended: np.ndarray, sides: Sequence[int]) -> None:
    """Set the win, loss and draw of each seat in these matches, in a game whose events begin with those three."""
    if len(ended):
        lead = (step.payoff[ended, None] - 0.5) * (1 - 2 * np.array(sides))
        step.tally[ended, :, : len(OUTCOME_EVENTS)] = np.sign(lead)[:, :, None] == (1, -1, 0)


class Demonstrations(Protocol):
    def examples(self, game: int) -> Examples:
        """Replay one game and return its decisions as an agent would have met them."""


class Game(abc.ABC):
    """Only `spec` and `matches` are required."""

    spec: GameSpec
    settings = GameSettings()  # What it takes, besides the name, to load this game again.
    recipe: str | None = None  # A built-in one that lies beneath `recipe_defaults`.
    default_start: str | None = None  # The player that training starts from.
    champions: Path | None = None  # A folder of shipped agents, each in a folder of its own.
    viewer: Any = None  # Its `PlaySession` class, or that as "MODULE:NAME". The default page has text and buttons.
    other_players: tuple[str, ...] = ()  # How to write players that are its own but not scripted, for error messages.
    demo_suffixes: tuple[str, ...] = (SUFFIX,)  # Of the files that `read_demos` takes.
    steppers = 0  # The processes of its own that it steps matches in.

    @abc.abstractmethod
    def matches(self, count: int, options: Options) -> Matches:
        """`count` empty places."""

    def under(self, limits: Limits) -> "Game | None":
        """This game with limits, if it enforces them itself."""
        return None

    def shared_by(self, workers: int) -> "Game":
        """This game for one of several workers, with its part of the `steppers`."""
        return self

    def count_for(self, count: int, players: Sequence[str]) -> int:
        """How many matches to run side by side, when `count` are wanted with these own players."""
        return count

    def has_player(self, name: str) -> bool:
        """Whether this is one of the game's own players. Raises if it is meant as one but cannot play."""
        return name in self.spec.scripted

    @property
    def champions_weakness(self) -> str | None:
        """If the shipped agent is known to be weak in this variant, a sentence that says so."""
        return None

    @property
    def recipe_defaults(self) -> dict[str, Any]:
        """Training settings that suit this game, in the shape of a recipe."""
        return {}

    @property
    def plain_defaults(self) -> dict[str, Any]:
        """More of them, which were tuned for PPO on a perceptron, and apply only to that."""
        return {}

    @property
    def default_demos(self) -> Path | None:
        return None

    @property
    def setup(self) -> dict[str, Any]:
        """JSON that a recording keeps, so that it is replayed under the same rules."""
        return {"variant": public_name(self.spec.variant)}

    def read_demos(self, path: Path) -> Recording:
        """The games in one file of `--demos`."""
        return read_recording(path)

    def save_games(self, recording: Recording, path: Path) -> Path:
        """Write played games. A game with a format of its own changes the suffix, and returns the path that it used."""
        write_recording(recording, path)
        return path

    def demonstrations(self, recording: Recording, entities: bool) -> Demonstrations:
        """Open a recording, if the game has `move_columns`."""
        raise NotImplementedError

    def tree(self, quick: bool) -> Tree | None:
        """The whole game, if it is small enough to write down; if `quick`, in about a second."""
        return None

    def tabulate(self, player: str) -> np.ndarray | None:
        """An own player's chances [states, actions] on the tree, if they can be known."""
        return None

    def translate(self, log: DecisionLog) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A user's observations, masks and actions, in the form that agents meet them."""
        spec, count = self.spec, len(log.seat)
        observation = log.observation.reshape(count, -1)
        if observation.shape[1] != spec.observation_size:
            raise SparringError(f"an observation has {observation.shape[1]} numbers, not {spec.observation_size}")
        mask = np.ones((count, spec.actions), bool) if log.mask is None else log.mask
        action = log.action.reshape(count, -1)
        return (
            observation,
            mask,
            spec.layout.encoded(action) if spec.layout.reals and action.shape[1] == len(spec.heads) else action,
        )
