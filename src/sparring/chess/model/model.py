"""A trained human model: its card, its files, and its calibrated predictions."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from sparring.agents.files import CARD_FILE, Card, read_card_as, weights_in, write_agent
from sparring.chess.model.book import Book
from sparring.chess.model.conditions import BASE, RATING, conditions_at
from sparring.chess.model.network import BLUNDERS, OUTCOME, PLAYED, STANDING, HumanNetwork, Shape
from sparring.chess.model.operations import Groups, Operations
from sparring.chess.model.predictions import Guesses, guesses_from
from sparring.chess.model.provenance import NO_GAMES, read_digests, write_digests
from sparring.chess.rules.features import INTERFACE, Features
from sparring.chess.rules.games import Games
from sparring.chess.rules.positions import Positions, positions_at
from sparring.core.errors import SparringError
from sparring.core.settings import Positive, Settings, Share

SHIPPED = Path(__file__).parents[1] / "champions" / "human"


class BlunderScale(Settings):
    """The calibrated logit is `slope` x the network's + `intercept`."""

    slope: float = 1.0
    intercept: float = 0.0
    base_rate: Share = 0.5  # Over this chance, a blunder is the better guess when both kinds count equally.


class Person(Settings):
    name: str
    rating: float | None = None  # On Lichess's scale.


class HumanCard(Card):
    version: Literal[1] = 1
    game: str = "chess"
    variant: str = "standard"
    interface: str = INTERFACE
    architecture: Shape
    temperature: Annotated[Positive, Field(ge=1e-3, le=1e6)] = 1.0
    blunders: BlunderScale | None = BlunderScale()  # None if the games had too few evaluations to learn from.
    ratings: tuple[float, float] | None = None  # The range trained on; None if the games had no ratings.
    has_time_controls: bool = True
    has_results: bool = True
    person: Person | None = None  # Whose model it is.


class Prediction(NamedTuple):
    log_chances: np.ndarray  # Of each legal move.
    outcome: np.ndarray  # The mover's chances of a loss, a draw and a win.
    blunder: np.ndarray  # The chance that the next move is one, or NaN.
    standing: np.ndarray  # The mover's win probability, as an engine would put it.
    risks: np.ndarray  # For each legal move, roughly the chance that it is a blunder.


class HumanModel:
    def __init__(self, card: HumanCard, weights: dict[str, np.ndarray]) -> None:
        shape, weights = card.architecture, dict(weights)
        self.book = Book(weights.pop("book.keys"), weights.pop("book.counts")) if "book.keys" in weights else None
        if self.book and not (self.book.keys.shape == self.book.counts.shape == (max(1, self.book.keys.size),)):
            raise ValueError("its book's arrays do not match")
        if {
            name: values.shape for name, values in weights.items()
        } != shape.tables() | shape.matrices() | shape.heads():
            raise ValueError("its arrays are not those of the architecture")
        self.card, self.weights, self._do = card, {k: v.astype(np.float32) for k, v in weights.items()}, Operations()
        if not all(np.isfinite(values).all() for values in self.weights.values()):
            raise ValueError("a weight is not a finite number")
        self._network = HumanNetwork(shape, self.weights, self._do)
        self.learned_from = NO_GAMES  # Their digests.

    @classmethod
    def load(cls, folder: Path = SHIPPED) -> "HumanModel":
        if not (folder / CARD_FILE).is_file():
            raise SparringError(f"{folder} is not a chess model: there is no {CARD_FILE}. Has its training finished?")
        if (card := read_card_as(Card, folder)).interface != INTERFACE:
            raise SparringError(f"{folder} was trained on {card.game} ({card.interface}) and is not a chess model.")
        with weights_in(folder) as weights:
            model = cls(read_card_as(HumanCard, folder), weights)
        model.learned_from = read_digests(folder)
        return model

    def save(self, folder: Path) -> None:
        arrays = {name: values.astype(np.float16) for name, values in self.weights.items()}
        write_agent(
            folder,
            self.card,
            arrays | ({"book.keys": self.book.keys, "book.counts": self.book.counts} if self.book else {}),
        )
        write_digests(folder, self.learned_from)

    def predict(self, positions: Positions, conditions: np.ndarray) -> Prediction:
        """Every position needs a legal move. A rating outside the trained range counts as the nearest within it."""
        card, conditions, features = self.card, conditions.astype(np.float32), Features(positions)
        conditions[:, RATING:BASE] = conditions[:, RATING:BASE].clip(*card.ratings) if card.ratings else np.nan
        if not card.has_time_controls:
            conditions[:, BASE:] = np.nan
        out = self._network(features, conditions)
        logits = out.of_moves[:, PLAYED].astype(np.float64) / card.temperature
        odds, blunder = np.exp(out.of_positions[:, OUTCOME].astype(np.float64)), np.full(len(conditions), np.nan)
        if scale := card.blunders:
            blunder = 1 / (1 + np.exp(-scale.slope * out.blunder.astype(np.float64) - scale.intercept))
        log_chances = self._do.log_softmax(logits, Groups(features.owners, positions.starts))
        if self.book:
            log_chances = self.book.blended(positions, log_chances)
        standing, risks = (
            (1 + np.tanh(logit / 2)) / 2 for logit in (out.of_positions[:, STANDING], out.of_moves[:, BLUNDERS])
        )
        return Prediction(log_chances, odds / odds.sum(1, keepdims=True), blunder, standing, risks)

    def guess(
        self, games: Games, plies: np.ndarray, rating: float | None = None, *, board_alone: bool = False
    ) -> Guesses:
        """`rating` stands in for both players' own."""
        game, ply = games.locate(plies)
        positions, conditions = positions_at(games, game, ply), conditions_at(games, game, ply)
        if rating is not None:
            conditions[:, RATING:BASE] = rating
        if board_alone:
            positions.known[:], conditions[:] = 0, np.nan
        found = self.predict(positions, conditions)
        return guesses_from(positions, found.log_chances, games.moves[plies], found.blunder)
