"""Adapt a model to one person: a book of their openings, and as much fine-tuning as their held-out games bear out."""

import numpy as np

from sparring.chess.model.book import Book
from sparring.chess.model.model import HumanModel, Person
from sparring.chess.model.predictions import MapOverGames, batches_of, joined
from sparring.chess.rules.exports import Export
from sparring.chess.rules.protocol import OPENING_PLIES
from sparring.chess.training.selection import TrainingSet
from sparring.measure.scores import clustered_mean

DEFAULTS = {"budget.minutes": 1.5, "learning.epochs": 3, "learning.batch": 1024, "games.held_out_games": 0.1}
DEFAULTS |= {"learning.rate": 0.003, "learning.matrix_rate": 0.001, "learning.weight_decay": 0}
_SHARES = (0.35, 0.7, 1.0)  # Of the way from the general weights to the tuned ones.
_MOST_HELD_OUT_GAMES, _FEWEST_HELD_OUT_GAMES = 300, 10
_STANDARD_ERRORS, _RECENT_GAMES = 2.0, 50


def training_set_of(export: Export, held_out_share: float, random: np.random.Generator) -> TrainingSet:
    is_held_out = np.zeros((len(export.games), 1), bool)
    count = min(int(held_out_share * len(is_held_out)), _MOST_HELD_OUT_GAMES)
    is_held_out[random.permutation(len(is_held_out))[:count]] = True
    return TrainingSet(export.games, export.sides & ~is_held_out, export.sides & is_held_out, [])


def person_of(export: Export) -> Person:
    headers = export.games.headers
    stated = headers["ratings"][export.sides & headers["is_lichess"][:, None]]
    stated = stated[np.isfinite(stated)][-_RECENT_GAMES:]
    return Person(name=export.name, rating=float(np.median(stated)) if len(stated) else None)


def blended(
    base: HumanModel, tuned: dict[str, np.ndarray], training_set: TrainingSet, person: Person, map_: MapOverGames
) -> HumanModel:
    """The general weights stay unless a blend is clearly better on games that it has not seen."""
    games, card = training_set.games, base.card.model_copy(update={"person": person})
    plies, book = games.plies_of(training_set.held_out), Book.of(games, games.plies_of(training_set.taught))
    plies = plies[games.locate(plies)[1] >= OPENING_PLIES]

    def blend(share: float) -> HumanModel:
        weights = {name: (old + share * (tuned[name] - old)).astype(np.float16) for name, old in base.weights.items()}
        model = HumanModel(card, weights)
        model.book = book if len(book.keys) else None
        return model

    def surprise(model: HumanModel) -> np.ndarray:
        return joined(map_(model.guess, batches_of(plies))).surprise

    best = blend(0)
    if len(np.unique(games.locate(plies)[0])) >= _FEWEST_HELD_OUT_GAMES:
        general, most = surprise(best), 0.0
        for model in map(blend, _SHARES):
            gain, error = clustered_mean(general - surprise(model), games.locate(plies)[0])
            if gain > max(most, _STANDARD_ERRORS * error):
                best, most = model, gain
    return best
