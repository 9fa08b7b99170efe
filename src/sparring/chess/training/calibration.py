"""Fit a model's few scales on held-out games, so that its chances mean what they say."""

import numpy as np
from scipy import optimize, special

from sparring.chess.model.conditions import conditions_at
from sparring.chess.model.model import BlunderScale, HumanCard, HumanModel
from sparring.chess.model.operations import Groups, Operations
from sparring.chess.model.predictions import MapOverGames, batches_of
from sparring.chess.rules.blunders import blundered
from sparring.chess.rules.games import Games
from sparring.chess.rules.positions import positions_at
from sparring.chess.rules.protocol import is_considered

_FEWEST_BLUNDERS = 100
_PRIOR = 5.0  # The pull towards no change, which matters only with few held-out moves.


def _temperature(log_chances: np.ndarray, counts: np.ndarray, played: np.ndarray) -> float:
    starts = np.concatenate([[0], np.cumsum(counts)])
    groups = Groups(np.repeat(np.arange(len(counts)), counts), starts)

    def loss(log_temperature: float) -> float:
        softened = Operations().log_softmax(log_chances / np.exp(log_temperature), groups)
        return _PRIOR * log_temperature**2 - softened[starts[:-1] + played].sum()

    return float(np.exp(optimize.minimize_scalar(loss, bounds=(-2, 3), method="bounded").x))


def _platt(chances: np.ndarray, blunders: np.ndarray) -> tuple[float, float]:
    known = ~np.isnan(blunders)
    logits, signs = special.logit(chances[known]), 2 * blunders[known] - 1

    def loss(scale: np.ndarray) -> float:
        return _PRIOR * ((scale - (1, 0)) ** 2).sum() - special.log_expit(signs * (scale[0] * logits + scale[1])).sum()

    slope, intercept = optimize.minimize(loss, (1, 0), method="Nelder-Mead").x
    return float(slope), float(intercept)


def calibrated(
    model: HumanModel, games: Games, taught: np.ndarray, held_out: np.ndarray, map_: MapOverGames
) -> HumanCard:
    """`model` has no scales yet. `taught` and `held_out` are samples of plies."""

    def predict(games: Games, plies: np.ndarray) -> tuple[np.ndarray, ...]:
        game, ply = games.locate(plies)
        positions = positions_at(games, game, ply)
        found = model.predict(positions, conditions_at(games, game, ply))
        played = positions.find(games.moves[plies]) - positions.starts[:-1]
        return found.log_chances, np.diff(positions.starts), played, found.blunder, blundered(games, game, ply)

    *moves, chances, blunders = map(np.concatenate, zip(*map_(predict, batches_of(held_out)), strict=True))
    scale, where = None, games.locate(taught)
    learned = blundered(games, *where)
    if np.nansum(learned) >= _FEWEST_BLUNDERS:
        usual = learned[is_considered(games, *where)]
        slope, intercept = _platt(chances, blunders)
        base_rate = np.nanmean(usual if np.nansum(usual) >= _FEWEST_BLUNDERS else learned)
        scale = BlunderScale(slope=slope, intercept=intercept, base_rate=float(base_rate))
    return model.card.model_copy(update={"temperature": _temperature(*moves), "blunders": scale})
