"""How well a model foresees blunders, on as many blunders as other moves."""

import numpy as np

from sparring.chess.rules.blunders import blundered
from sparring.chess.rules.games import Games
from sparring.chess.rules.positions import board_digests
from sparring.chess.scoring.matching import Figures, Guesser
from sparring.measure.scores import clustered_share, wilson_interval

_RARE = 10  # A common position is seen more often than this.
_OFTEN = 0.1  # It is a trap if more than this share of its moves are blunders.
_EDGES = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6)


def balanced(games: Games, plies: np.ndarray, most: int, random: np.random.Generator) -> tuple[np.ndarray, float]:
    """Up to `most` blunders and as many other moves; and the true share of blunders."""
    labels = blundered(games, *games.locate(plies))
    kinds = plies[labels == 1], plies[labels == 0]
    size = min(most, *map(len, kinds))
    chosen = np.concatenate([random.choice(kind, size, replace=False) for kind in kinds])
    return np.sort(chosen), len(kinds[0]) / max(sum(map(len, kinds)), 1)


def foresight(games: Games, plies: np.ndarray, true_rate: float, chances: np.ndarray, threshold: float) -> Figures:
    """For calibration, each move counts as the many that it was sampled from."""
    game, ply = games.locate(plies)
    labels = blundered(games, game, ply) == 1
    accuracy, interval = clustered_share((chances > threshold) == labels, game)
    weights, band, calibration = np.where(labels, true_rate, 1 - true_rate), np.digitize(chances, _EDGES), []
    for rows in (band == number for number in np.unique(band)):
        share, (low, high) = clustered_share(labels[rows], game[rows])
        observed, low, high = (x * true_rate / (x * true_rate + (1 - x) * (1 - true_rate)) for x in (share, low, high))
        predicted = float(np.average(chances[rows], weights=weights[rows]))
        calibration.append(
            {"predicted": predicted, "observed": observed, "interval": (low, high), "positions": int(rows.sum())}
        )
    return {
        "positions": len(plies),
        "accuracy": accuracy,
        "interval": interval,
        "mean_chance": float(np.average(chances, weights=weights)),
        "calibration": calibration,
    }


def common_positions(games: Games) -> tuple[np.ndarray, np.ndarray]:
    """One ply for each common position, openings included, and whether that position is a trap."""
    plies = np.flatnonzero(~np.isnan(games.evals))
    labels = blundered(games, *games.locate(plies))
    plies, labels = plies[~np.isnan(labels)], labels[~np.isnan(labels)]
    _, first, which, seen = np.unique(board_digests(games, plies), True, True, True)
    return plies[first[seen > _RARE]], (np.bincount(which, labels) > _OFTEN * seen)[seen > _RARE]


def trap_foresight(games: Games, from_board: Guesser) -> Figures | None:
    """The mean of the accuracy on traps and on other positions. None unless there are both."""
    plies, is_trap = common_positions(games)
    if is_trap.all() or not is_trap.any():
        return None
    hits = (from_board(plies).blunder > _OFTEN) == is_trap
    shares = np.array([hits[kind].mean() for kind in (is_trap, ~is_trap)])
    limits = np.array([wilson_interval(hits[kind].mean(), kind.sum()) for kind in (is_trap, ~is_trap)])
    below, above = np.hypot(*(limits - shares[:, None])) / 2  # Newcombe's way to join two of Wilson's intervals.
    accuracy = float(shares.mean())
    interval = accuracy - float(below), accuracy + float(above)
    return {"positions": len(plies), "traps": int(is_trap.sum()), "accuracy": accuracy, "interval": interval}
