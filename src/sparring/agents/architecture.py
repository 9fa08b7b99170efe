"""The shape of a network, as an agent's card states it."""

import itertools
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from sparring.agents.coaching import CoachShape
from sparring.agents.strategy import StrategyShape
from sparring.core.protocol import Entities


class EntityParts(BaseModel, frozen=True, extra="forbid"):
    layout: Entities
    width: PositiveInt
    attention: int = Field(ge=0, le=16)  # Layers.
    scatter: bool
    pointer: bool


class ChessParts(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """Chess has a network of its own, in `agents.chess`."""

    shape: dict[str, Any]
    rating: float


class Architecture(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """ReLU layers, then one linear head with a logit for each option and, last, the value.

    The condition (a strategy, then a coach), skill and entities are added to the first layer, the LSTM to the last, and
    the pointer to the logits.
    """

    observation_size: PositiveInt
    observation_scale: float | None  # None where each number has its own mean and scale, among the weights.
    hidden: tuple[PositiveInt, ...] = Field(min_length=1)
    heads: tuple[PositiveInt, ...] = Field(min_length=1)
    ratings: tuple[float, ...] = ()  # Where skill is learned. Between them it is interpolated.
    strategy: StrategyShape | None = None
    entities: EntityParts | None = None
    lstm: NonNegativeInt = 0
    coach: CoachShape | None = None
    win_head: bool = False
    chess: ChessParts | None = None

    @property
    def actions(self) -> int:
        return sum(self.heads)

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
        """The weights, but for the entities'. Hidden layers are input-major; the rest are as torch has them."""
        shapes: dict[str, tuple[int, ...]] = {}
        for layer, (inputs, outputs) in enumerate(itertools.pairwise((self.observation_size, *self.hidden))):
            shapes |= {f"weights.{layer}": (inputs, outputs), f"biases.{layer}": (outputs,)}
        shapes |= {"head.weight": (self.actions + 1, self.hidden[-1]), "head.bias": (self.actions + 1,)}
        optional = {"condition": (self.condition_size, self.hidden[0]), "skill": (len(self.ratings), self.hidden[0])}
        if size := self.lstm:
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
