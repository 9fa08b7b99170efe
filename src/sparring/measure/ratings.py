"""Elo ratings, fitted to all results at once (Bradley and Terry's model), so the order of games does not matter."""

from typing import NamedTuple

import numpy as np

from sparring.measure.scores import Z_95

_ELO_PER_LOGIT = 400 / np.log(10)
_PRIOR_ELO = 1000  # The spread of a weak prior, which keeps an unbeaten player's rating finite.
_NEWCOMER_ELO = 600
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
    # Only gaps can be known, so the prior is on each player's gap to the mean, and `zero` is held still.
    prior = (np.eye(len(games)) - 1 / len(games)) * (_ELO_PER_LOGIT / _PRIOR_ELO) ** 2
    free = np.arange(len(games)) != zero
    strength, error = np.zeros(len(games)), np.zeros(len(games))
    for _ in range(500):
        expected = expected_scores(strength * _ELO_PER_LOGIT)
        variance = games * expected * (1 - expected)
        information = np.diag(variance.sum(1)) - variance
        slope = (points - games * expected).sum(1) - prior @ strength
        change = np.linalg.solve((information + prior)[free][:, free], slope[free])
        largest = np.abs(change).max(initial=0)
        strength[free] += change / max(1.0, largest)  # Newton's method overshoots from far away.
        if largest < 1e-9:
            break
    residual = squares - 2 * (expected - 0.5) * (points - games / 2) + games * (expected - 0.5) ** 2
    dispersion = (max(residual.sum(), 0) + _PRIOR_GAMES / 2) / (variance.sum() + _PRIOR_GAMES / 2)
    error[free] = np.linalg.inv((information / min(dispersion, 4.0) + prior)[free][:, free]).diagonal().clip(0) ** 0.5
    return Ratings(strength * _ELO_PER_LOGIT, Z_95 * error * _ELO_PER_LOGIT)


def performance(opponents: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
    """A newcomer's rating from games against rated players, and half of its 95% interval. The prior is their mean."""
    elo = opponents.mean() + _NEWCOMER_ELO * np.linspace(-6, 6, 2401)
    gaps = (elo[:, None] - opponents) / _ELO_PER_LOGIT
    belief = -np.logaddexp(0, -gaps) @ scores - np.logaddexp(0, gaps) @ (1 - scores)
    belief -= ((elo - opponents.mean()) / _NEWCOMER_ELO) ** 2 / 2
    weights = np.exp(belief - belief.max())
    mean = np.average(elo, weights=weights)
    return float(mean), float(Z_95 * np.average((elo - mean) ** 2, weights=weights) ** 0.5)


def evenly_spaced(ratings: np.ndarray, count: int) -> list[int]:
    """The indices of `count` ratings, rising, that lie closest to even steps from the least to the greatest."""
    from scipy.optimize import linear_sum_assignment

    targets = np.linspace(ratings.max(), ratings.min(), count)
    _, chosen = linear_sum_assignment((targets[:, None] - ratings) ** 2)
    return sorted(chosen.tolist(), key=ratings.__getitem__)
