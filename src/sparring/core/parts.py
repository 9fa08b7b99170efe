"""The named parts of an observation and of an action. They say what a network may assume about the numbers.

An observation is still one flat row: its parts lie end to end, each flattened in C order.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Discriminator

Symmetry = Literal["mirror", "flip", "half_turn", "transpose", "quarter_turn"]
SEAT = "seat"  # The name of a vector with a flag for each seat.


@dataclass(frozen=True)
class Vector:
    name: str
    size: int
    kind: Literal["vector"] = field(default="vector", repr=False)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.size,)


@dataclass(frozen=True)
class Grid:
    """Planes over a board. Under its `symmetries`, and all that they combine to, the game is the same."""

    name: str
    channels: int
    height: int
    width: int
    channels_last: bool = False
    symmetries: tuple[Symmetry, ...] = ()
    kind: Literal["grid"] = field(default="grid", repr=False)

    @property
    def shape(self) -> tuple[int, ...]:
        """As it is laid out."""
        cells = (self.height, self.width)
        return (*cells, self.channels) if self.channels_last else (self.channels, *cells)

    @property
    def items(self) -> int:
        return self.height * self.width


@dataclass(frozen=True)
class EntityList:
    """Things in view, in no particular order. A row of zeros is empty."""

    name: str
    rows: int
    features: int
    kind: Literal["entities"] = field(default="entities", repr=False)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rows, self.features

    @property
    def items(self) -> int:
        return self.rows


@dataclass(frozen=True)
class Candidates(EntityList):
    """Moves to choose among, with their features. Each is scored alone, so a long list stays cheap."""

    kind: Literal["candidates"] = field(default="candidates", repr=False)  # type: ignore[assignment]


@dataclass(frozen=True)
class Choice:
    """One of `size` options.

    A part's mask may depend on the earlier parts named in `masked_by`. `paths` gives each option the smaller choices
    that lead to it, such as ("produce", "worker"), and a network with heads in order makes those in turn.
    """

    name: str
    size: int
    masked_by: tuple[str, ...] = ()
    paths: tuple[tuple[str, ...], ...] = ()
    kind: Literal["choice"] = field(default="choice", repr=False)


@dataclass(frozen=True)
class Pointer:
    """A row of an `EntityList` or of `Candidates`; or after those, one of `extra` other options."""

    name: str
    into: str
    extra: int = 0
    masked_by: tuple[str, ...] = ()
    kind: Literal["pointer"] = field(default="pointer", repr=False)


@dataclass(frozen=True)
class Cell:
    """A cell of a `Grid`, row by row, and one of `planes` things to do there; or one of `extra`, such as a pass.

    An option is cell * planes + plane, or with `planes_first` plane * cells + cell.
    """

    name: str
    into: str
    planes: int = 1
    extra: int = 0
    planes_first: bool = False
    masked_by: tuple[str, ...] = ()
    kind: Literal["cell"] = field(default="cell", repr=False)


@dataclass(frozen=True)
class Real:
    """A number from `low` to `high`. It has no mask."""

    name: str
    low: float = -1.0
    high: float = 1.0
    kind: Literal["real"] = field(default="real", repr=False)


ObservationPart = Annotated[Vector | Grid | EntityList | Candidates, Discriminator("kind")]
ActionPart = Annotated[Choice | Pointer | Cell | Real, Discriminator("kind")]


def places_of(parts: Sequence[ObservationPart]) -> dict[str, slice]:
    """Where each part lies in the flat observation."""
    places, start = {}, 0
    for part in parts:
        places[part.name] = slice(start, start := start + math.prod(part.shape))
    return places


def options_of(part: ActionPart, observation: Sequence[ObservationPart]) -> int:
    """0 for a real number. Raises ValueError if the part points into nothing suitable."""
    if isinstance(part, Real | Choice):
        return part.size if isinstance(part, Choice) else 0
    wanted = Grid if isinstance(part, Cell) else EntityList
    target = next((other for other in observation if other.name == part.into), None)
    if not isinstance(target, Grid | EntityList) or not isinstance(target, wanted):
        raise ValueError(f"{part.name} points into {part.into!r}, which is no {wanted.__name__} of the observation")
    return target.items * (part.planes if isinstance(part, Cell) else 1) + part.extra


def check_parts(observation: Sequence[ObservationPart], action: Sequence[ActionPart]) -> None:
    """Raises ValueError."""
    for parts in (observation, action):
        if len({part.name for part in parts}) < len(parts):
            raise ValueError("two parts have the same name")
    for seen in observation:
        if min(seen.shape) < 1:
            raise ValueError(f"{seen.name} is empty")
        if isinstance(seen, Grid) and not set(seen.symmetries) <= set(Symmetry.__args__):  # type: ignore[attr-defined]
            raise ValueError(f"the symmetries of {seen.name} must be a tuple of some of {Symmetry.__args__}")  # type: ignore[attr-defined]
    earlier: set[str] = set()
    for part in action:
        if isinstance(part, Real):
            if not -math.inf < part.low < part.high < math.inf:
                raise ValueError(f"{part.name} needs finite bounds, the lower first")
            continue
        if options_of(part, observation) < 1:
            raise ValueError(f"{part.name} has no options")
        if not set(part.masked_by) <= earlier:
            raise ValueError(f"masked_by of {part.name} must be a tuple of earlier parts that have options")
        if isinstance(part, Choice) and len(part.paths) not in (0, part.size):
            raise ValueError(f"{part.name} needs a path for each option")
        earlier.add(part.name)
