"""What a model reads and gives, and how it is built, as an agent's card states it."""

import itertools
import math
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import BaseModel, Discriminator, Field, NonNegativeInt, PositiveInt, model_validator

from sparring.agents.coaching import CoachShape
from sparring.agents.strategy import StrategyShape
from sparring.core.heads import ActionLayout, layout_of
from sparring.core.parts import ActionPart, EntityList, Grid, ObservationPart, Vector, check_parts, places_of
from sparring.core.plugins import plugins
from sparring.core.protocol import NETWORK, Entities


class _Part(BaseModel, frozen=True, extra="forbid"):
    pass


class Convolution(_Part, frozen=True):
    """A residual network on each grid."""

    kind: Literal["convolution"] = "convolution"
    channels: PositiveInt
    blocks: int = Field(ge=0, le=64)


class Transformer(_Part, frozen=True):
    """On each list of entities. Candidates get its embedding, without the attention."""

    kind: Literal["transformer"] = "transformer"
    width: PositiveInt
    layers: int = Field(ge=0, le=16)


class EntityParts(_Part, frozen=True):
    """A transformer on the entities that a game appends when asked, which know their cells and their actions."""

    kind: Literal["entities"] = "entities"
    layout: Entities
    width: PositiveInt
    attention: int = Field(ge=0, le=16)  # Layers.
    scatter: bool
    pointer: bool


class UsersModule(_Part, frozen=True):
    """It reads the whole observation."""

    kind: Literal["python"] = "python"
    name: str  # As python:MODULE:CLASS.
    features: NonNegativeInt  # That it returns; 0 if it returns logits and a value.


class Lstm(_Part, frozen=True):
    kind: Literal["lstm"] = "lstm"
    size: PositiveInt


Encoder = Annotated[Convolution | Transformer | EntityParts | UsersModule, Discriminator("kind")]
Kind = TypeVar("Kind", bound=_Part)


class Architecture(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """Encoders, then ReLU layers, then a core, then heads.

    The first layer reads whatever no encoder does. The encoders' summaries are added to it, and so are the condition (a
    strategy, then a coach) and the skill. With no encoders, the network is a perceptron.
    """

    observation_size: PositiveInt
    observation_scale: float | None  # None where each number has its own mean and scale, among the weights.
    heads: tuple[NonNegativeInt, ...] = Field(min_length=1)
    observation: tuple[ObservationPart, ...] = ()  # Empty if the model takes it as one vector.
    action: tuple[ActionPart, ...] = ()  # Empty if the model takes each head as a plain choice.
    encoders: tuple[Encoder, ...] = ()
    hidden: tuple[PositiveInt, ...] = Field(min_length=1)
    core: Lstm | None = None
    in_order: bool = False  # Whether each head is told of the earlier heads' choices, and the first of z.
    ratings: tuple[float, ...] = ()  # Where skill is learned. Between them it is interpolated.
    strategy: StrategyShape | None = None
    coach: CoachShape | None = None
    win_head: bool = False
    family: str = NETWORK  # Another family builds its model from its own `settings`.
    settings: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        fields = dict(fields)
        if entities := fields.pop("entities", None):
            fields["encoders"] = [EntityParts.model_validate(entities)]
        if size := fields.pop("lstm", 0):
            fields["core"] = {"size": size}
        for family in (
            fields.keys() - cls.model_fields.keys()
        ) & plugins().keys():  # Its settings stood under its name.
            if settings := fields.pop(family):
                fields |= {"family": family, "settings": settings}
        return fields

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        check_parts(self.observation, self.action)
        if sum(math.prod(part.shape) for part in self.parts) != self.observation_size:
            raise ValueError("the observation's parts do not add up to its size")
        if len(self.action) not in (0, len(self.heads)) or (0 in self.heads and not self.action):
            raise ValueError("the action's parts are not its heads")
        return self

    def encoder(self, kind: type[Kind]) -> Kind | None:
        return next((encoder for encoder in self.encoders if isinstance(encoder, kind)), None)

    @property
    def entities(self) -> EntityParts | None:
        return self.encoder(EntityParts)

    @property
    def memory_size(self) -> int:
        return 2 * self.core.size if self.core else 0

    @property
    def parts(self) -> tuple[ObservationPart, ...]:
        return self.observation or (Vector("observation", self.observation_size),)

    def is_encoded(self, part: ObservationPart) -> bool:
        own = Convolution if isinstance(part, Grid) else Transformer if isinstance(part, EntityList) else UsersModule
        return bool(self.encoder(own) or self.encoder(UsersModule))

    @property
    def flat_places(self) -> list[slice]:
        """What the first layer reads."""
        return [places_of(self.parts)[part.name] for part in self.parts if not self.is_encoded(part)]

    @property
    def layout(self) -> ActionLayout:
        return layout_of(self.heads, self.action)

    @property
    def actions(self) -> int:
        """The options of all the heads."""
        return sum(self.heads)

    @property
    def has_flat_head(self) -> bool:
        """Whether one linear layer gives every logit. One choice with `paths` has such a layer for their last steps."""
        return not self.action or (len(self.action) == 1 and self.action[0].kind == "choice")

    @property
    def is_perceptron(self) -> bool:
        """With or without a core. Such a network also has a compiled form."""
        return self.family == NETWORK and not (self.encoders or self.action)

    @property
    def strategy_size(self) -> int:
        return self.strategy.condition_size if self.strategy else 0

    @property
    def condition_size(self) -> int:
        return self.strategy_size + (len(self.coach.events) if self.coach else 0)

    def condition(self, rows: int, strategy: np.ndarray | None, multipliers: np.ndarray | None) -> np.ndarray:
        """Whatever is left off the end of a condition counts as zeros, which ask for nothing."""
        parts = [np.zeros((rows, 0), np.float32) if strategy is None else strategy]
        if multipliers is not None:
            parts += [np.zeros((rows, self.strategy_size - parts[0].shape[1])), CoachShape.condition(multipliers)]
        return np.hstack(parts, dtype=np.float32)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The weights, but for encoders' and ordered heads'. Hidden layers are input-major, unlike torch's."""
        shapes: dict[str, tuple[int, ...]] = {}
        flat, outputs = (
            sum(place.stop - place.start for place in self.flat_places),
            self.actions * self.has_flat_head + 1,
        )
        for layer, shape in enumerate(itertools.pairwise((flat, *self.hidden))):
            shapes |= {f"weights.{layer}": shape, f"biases.{layer}": shape[1:]}
        shapes |= {"head.weight": (outputs, self.hidden[-1]), "head.bias": (outputs,)}
        optional = {"condition": (self.condition_size, self.hidden[0]), "skill": (len(self.ratings), self.hidden[0])}
        if self.core:
            size = self.core.size
            shapes |= {"lstm.weight_ih_l0": (4 * size, self.hidden[-1]), "lstm.weight_hh_l0": (4 * size, size)}
            shapes |= {"lstm.bias_ih_l0": (4 * size,), "lstm.bias_hh_l0": (4 * size,)}
            shapes |= {"recall.weight": (self.hidden[-1], size)}
        if self.win_head:
            shapes |= {"win.weight": (1, self.hidden[-1]), "win.bias": (1,)}
        measured = ("input_mean", "input_scale") if self.observation_scale is None else ()
        scale = dict.fromkeys(measured, (self.observation_size,))
        return shapes | {name: shape for name, shape in optional.items() if shape[0]} | scale

    def skill_shares(self, rating: np.ndarray) -> np.ndarray:
        """[rows, ratings]: how much each learned level counts. A row is zeros where the rating is NaN."""
        shares = [np.interp(rating, self.ratings, level) for level in np.eye(len(self.ratings))]
        return np.nan_to_num(np.stack(shares, axis=1)).astype(np.float32)
