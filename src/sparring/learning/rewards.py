"""Reward is events times weights."""

from collections.abc import Mapping

import numpy as np

from sparring.games.protocol import OUTCOME_EVENTS, GameSpec


def event_weights(
    spec: GameSpec, weights: Mapping[str, float], bonus: Mapping[str, float], *, zero_sum: bool, team_spirit: float
) -> np.ndarray:
    """[seat, other seat, events]: what each of another's events is worth to a seat (Berner et al. 2019, Appendix G).

    A seat gets 1 - `team_spirit` of its own reward and the rest from its side's mean; under `zero_sum` it loses the
    other side's mean. Means are over half the seats, so that a lone player and a team weigh the same. Outcomes, which
    each seat already has its own of, and a league member's `bonus` are never shared.
    """
    sides, own = np.array(spec.sides), np.eye(spec.seats)
    allied = sides[:, None] == sides
    shares = (1 - team_spirit) * own + (team_spirit * allied - zero_sum * ~allied) / (spec.seats / 2)
    columns = [
        weights.get(event, 0.0) * (own if event in OUTCOME_EVENTS else shares) + bonus.get(event, 0.0) * own
        for event in spec.events
    ]
    return np.array(columns, np.float32).reshape(-1, spec.seats, spec.seats).transpose(1, 2, 0).copy()
