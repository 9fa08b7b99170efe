"""Elo ratings, fitted to all results at once (Bradley and Terry's model), so the order of games does not matter."""

from typing import NamedTuple

import numpy as np

from sparring.measure.scores import Z_95

_ELO_PER_LOGIT = 400 / np.log(10)
_PRIOR_ELO = 1000  # The spread of a weak prior, which keeps an unbeaten player's rating finite.
_PRIOR_GAMES = 4  # Of coin flips, in the estimate of how much results vary.


class Ratings(NamedTuple):
    elo: np.ndarray
    margin: np.ndarray  # Half of the 95% interval of the gap to the player who is rated 0.


def expected_scores(elo: np.ndarray) -> np.ndarray:
    """The row's against the column. A gap of 400 is odds of ten to one."""
    return (1 + np.tanh((elo[:, None] - elo) / _ELO_PER_LOGIT / 2)) / 2


def fit_ratings(points: np.ndarray, games: np.ndarray, squares: np.ndarray, zero: int) -> Ratings:
    """All are [players, players] totals of the row against the column; `squares` is of (score - 0.5) squared.

    Scores may lie anywhere from 0 to 1. Where they vary less than coin flips do, the intervals narrow to match.
    """
    prior = np.eye(len(games)) * (_ELO_PER_LOGIT / _PRIOR_ELO) ** 2
    strength = np.zeros(len(games))
    for _ in range(500):
        expected = expected_scores(strength * _ELO_PER_LOGIT)
        variance = games * expected * (1 - expected)
        information = np.diag(variance.sum(1)) - variance + prior
        change = np.linalg.solve(information, (points - games * expected).sum(1) - prior @ strength)
        strength += change / max(1.0, np.abs(change).max())  # Newton's method overshoots from far away.
        if np.abs(change).max() < 1e-9:
            break
    residual = squares - 2 * (expected - 0.5) * (points - games / 2) + games * (expected - 0.5) ** 2
    dispersion = (residual.sum() + _PRIOR_GAMES / 2) / (variance.sum() + _PRIOR_GAMES / 2)
    covariance = np.linalg.inv((information - prior) / min(dispersion, 4.0) + prior)
    gap_variance = covariance.diagonal() + covariance[zero, zero] - 2 * covariance[zero]
    return Ratings((strength - strength[zero]) * _ELO_PER_LOGIT, Z_95 * np.sqrt(gap_variance.clip(0)) * _ELO_PER_LOGIT)
