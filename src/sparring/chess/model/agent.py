"""The human model's network as an agent of the game `chess`."""

from typing import Self

import numpy as np

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture, ChessParts
from sparring.agents.policy import Choices, Turn
from sparring.chess.model.conditions import at_leisure
from sparring.chess.model.model import HumanCard, HumanModel
from sparring.chess.model.network import Shape
from sparring.chess.rules.views import MOST_LEGAL, VIEW, positions_in

USUAL_RATING = 1500.0


def architecture_of(card: HumanCard) -> Architecture:
    """A personal model plays at its person's rating."""
    rating = card.person.rating if card.person and card.person.rating else USUAL_RATING
    return Architecture(
        observation_size=VIEW.itemsize,
        observation_scale=1,
        hidden=(card.architecture.position,),
        heads=(MOST_LEGAL,),
        ratings=card.ratings or (),
        chess=ChessParts(shape=card.architecture.model_dump(), rating=rating),
    )


def conditions_for(architecture: Architecture, count: int) -> np.ndarray:
    assert architecture.chess is not None
    span = architecture.ratings
    return at_leisure(min(max(architecture.chess.rating, span[0]), span[-1]) if span else np.nan, count)


class ChessAgent(Agent):
    def __init__(self, architecture: Architecture, weights: Weights, temperature: float = 1.0) -> None:
        assert architecture.chess is not None
        span = (architecture.ratings[0], architecture.ratings[-1]) if architecture.ratings else None
        card = HumanCard(architecture=Shape(**architecture.chess.shape), ratings=span, blunders=None)
        self.model = HumanModel(card.model_copy(update={"temperature": temperature}), weights)
        self.architecture, self.weights, self.temperature = architecture, self.model.weights, temperature
        self.rating = architecture.chess.rating

    @classmethod
    def of(cls, model: HumanModel) -> Self:
        agent = cls(architecture_of(model.card), model.weights, model.card.temperature)
        agent.model.book = model.book
        return agent

    def at_rating(self, rating: float) -> Self:
        assert self.architecture.chess is not None
        parts = self.architecture.chess.model_copy(update={"rating": rating})
        agent = type(self)(self.architecture.model_copy(update={"chess": parts}), self.weights, self.temperature)
        agent.model.book = self.model.book
        return agent

    def act_on(self, turn: Turn, rows: np.ndarray, condition: np.ndarray, out: Choices) -> None:
        positions = positions_in(turn.step.observation[rows])
        found = self.model.predict(positions, conditions_for(self.architecture, len(rows)))
        so_far, first, last = np.exp(found.log_chances).cumsum(), positions.starts[:-1], positions.starts[1:] - 1
        before = np.append(0, so_far)[first]
        drawn = np.searchsorted(so_far, before + turn.luck[rows, 0] * (so_far[last] - before), "right").clip(
            first, last
        )
        out.action[rows, 0], out.log_probability[rows, 0] = drawn - first, found.log_chances[drawn]
        out.value[rows], out.win[rows] = 2 * found.standing - 1, found.standing
