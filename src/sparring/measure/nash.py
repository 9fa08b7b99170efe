"""Solve the zero-sum game of choosing a player."""

import numpy as np

from sparring.core.user_code import need_extra

_NEGLIGIBLE = 1e-6


def nash_mixture(scores: np.ndarray) -> tuple[np.ndarray, float]:
    """The mixture of rows with the best worst case, and that score.

    Between two populations, the score is their relative population performance (Balduzzi et al. 2019).
    """
    need_extra("scipy", "train")
    from scipy.optimize import linprog

    rows, columns = scores.shape
    # The variables are the shares and the value, which no column may hold the mixture below.
    solved = linprog(
        np.append(np.zeros(rows), -1),
        A_ub=np.hstack([-scores.T, np.ones((columns, 1))]),
        b_ub=np.zeros(columns),
        A_eq=[np.append(np.ones(rows), 0)],
        b_eq=[1],
        bounds=[(0, 1)] * rows + [(None, None)],
    )
    shares = np.where(solved.x[:rows] > _NEGLIGIBLE, solved.x[:rows], 0)
    return shares / shares.sum(), float(solved.x[-1])
