"""Reward is events times weights."""

from collections.abc import Mapping, Sequence

import numpy as np

from sparring.games.protocol import OUTCOME_EVENTS


def reward_weights(events: Sequence[str], weights: Mapping[str, float], *, zero_sum: bool) -> np.ndarray:
    """[2, events]: what each event is worth when it is one's own, and when it is the opponent's.

    Under `zero_sum` the opponent's gains are one's losses. Outcomes are exempt: each side already has its own.
    """
    own = np.array([weights.get(event, 0.0) for event in events], np.float32)
    mirrored = np.array([zero_sum and event not in OUTCOME_EVENTS for event in events])
    return np.stack([own, -own * mirrored])


def reward_so_far(tally: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """tally [rows, 2, events] and weights [2, events] give the total reward [rows] up to each row."""
    return np.einsum("rse,se->r", tally, weights)
