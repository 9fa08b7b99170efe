"""The human model's network as an agent of the game `chess`."""

from typing import Self

import numpy as np

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.policy import Choices, Turn
from sparring.chess.model.conditions import at_leisure
from sparring.chess.model.model import HumanCard, HumanModel
from sparring.chess.model.network import Shape
from sparring.chess.rules.views import MOST_LEGAL, VIEW, positions_in
from sparring.core.settings import Settings

USUAL_RATING = 1500.0


class ChessSettings(Settings):
    shape: Shape
    rating: float


def settings_of(architecture: Architecture) -> ChessSettings:
    return ChessSettings.model_validate(architecture.settings)


def architecture_of(card: HumanCard) -> Architecture:
    """A personal model plays at its person's rating."""
    rating = card.person.rating if card.person and card.person.rating else USUAL_RATING
    return Architecture(
        observation_size=VIEW.itemsize,
        observation_scale=1,
        hidden=(card.architecture.position,),
        heads=(MOST_LEGAL,),
        ratings=card.ratings or (),
        family="chess",
        settings=ChessSettings(shape=card.architecture, rating=rating).model_dump(),
    )


def conditions_for(architecture: Architecture, count: int) -> np.ndarray:
    span = architecture.ratings
    return at_leisure(min(max(architecture.settings["rating"], span[0]), span[-1]) if span else np.nan, count)


class ChessAgent(Agent):
    def __init__(self, architecture: Architecture, weights: Weights, temperature: float = 1.0) -> None:
        span = (architecture.ratings[0], architecture.ratings[-1]) if architecture.ratings else None
        card = HumanCard(architecture=settings_of(architecture).shape, ratings=span, blunders=None)
        self.model = HumanModel(card.model_copy(update={"temperature": temperature}), weights)
        self.architecture, self.weights, self.temperature = architecture, self.model.weights, temperature
        self.rating = settings_of(architecture).rating

    @classmethod
    def of(cls, model: HumanModel) -> Self:
        agent = cls(architecture_of(model.card), model.weights, model.card.temperature)
        agent.model.book = model.book
        return agent

    def at_rating(self, rating: float) -> Self:
        settings = self.architecture.settings | {"rating": rating}
        agent = type(self)(self.architecture.model_copy(update={"settings": settings}), self.weights, self.temperature)
        agent.model.book = self.model.book
        return agent

    def act_on(self, turn: Turn, rows: np.ndarray, condition: np.ndarray, out: Choices) -> None:
        positions = positions_in(turn.step.observation[rows])
        found = self.model.predict(positions, conditions_for(self.architecture, len(rows)))
        so_far, first, last = np.exp(found.log_chances).cumsum(), positions.starts[:-1], positions.starts[1:] - 1
        before = np.append(0, so_far)[first]
        drawn = np.searchsorted(so_far, before + turn.uniform[rows, 0] * (so_far[last] - before), "right").clip(
            first, last
        )
        out.action[rows, 0], out.log_probability[rows, 0] = drawn - first, found.log_chances[drawn]
        out.value[rows], out.win[rows] = 2 * found.standing - 1, found.standing
