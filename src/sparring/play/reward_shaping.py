"""Reward is events times weights, shared within a side and set against the other (Berner et al. 2019, Appendix G)."""

from collections.abc import Mapping

import numpy as np

from sparring.agents.coaching import CoachShape
from sparring.core.jit import kernel
from sparring.core.protocol import OUTCOME_EVENTS, GameSpec, Step
from sparring.play.settings import PlaySettings


class RewardShaper:
    """Each seat's reward so far.

    A seat gets 1 - `team_spirit` of its own reward and the rest from its side's mean; under `zero_sum` it loses the
    other side's mean. Means are over half the seats, so that a lone player and a team weigh the same. Outcomes, which
    each seat already has its own of, and a bonus are never shared. A coach changes only what a side's own events are
    worth to it: told to avoid dying, it is not also told to kill.
    """

    def __init__(
        self,
        spec: GameSpec,
        settings: PlaySettings,
        bonus: Mapping[str, float],
        coach: CoachShape | None,
        places: int,
        random: np.random.Generator,
    ) -> None:
        """`bonus` has a league member's own weights. With a `coach`, multipliers are drawn for each game."""
        self._reward, self._coaching, self.coach = settings.reward, settings.coach, coach
        self._random, self._sides = random, np.array(spec.sides)
        weights, own = (
            np.array([table.get(e, 0.0) for e in spec.events], float) for table in (self._reward.weights, bonus)
        )
        is_outcome = np.isin(spec.events, OUTCOME_EVENTS)
        self._shared, self._own = weights * ~is_outcome, weights * is_outcome + own
        self._coached = [spec.events.index(event) for event in coach.events] if coach else []
        self._multipliers = np.ones((places, 2, len(spec.events)), np.float32)
        self._counted = np.zeros((places, spec.seats, len(spec.events)), np.float32)
        self.so_far = np.zeros((places, spec.seats))

    def begin(self, places: np.ndarray) -> None:
        self._counted[places] = self.so_far[places] = 0
        if self.coach:
            drawn = self.coach.draw(2 * len(places), self._coaching.share, self._coaching.changed, self._random)
            self._multipliers[np.ix_(places, np.arange(2), np.array(self._coached))] = drawn.reshape(len(places), 2, -1)

    def multipliers(self, places: np.ndarray, seats: np.ndarray) -> np.ndarray:
        return self._multipliers[places, self._sides[seats]][:, self._coached]

    def count(self, step: Step, team_spirit: float) -> None:
        """Add the reward for what has happened since the last step."""
        fade = np.exp2(-step.seconds / (self._reward.half_life_seconds or np.inf))
        terms = self._shared, self._own, self._multipliers, fade, team_spirit, float(self._reward.zero_sum)
        _count(step.tally, self._counted, self._sides, *terms, np.empty((2, 2)), self.so_far)
        if len(finished := step.ended[~step.cut_off[step.ended]]):
            self.so_far[finished] += self._reward.payoff * np.outer(2 * step.payoff[finished] - 1, 1 - 2 * self._sides)


@kernel
def _count(
    tally: np.ndarray,
    counted: np.ndarray,
    sides: np.ndarray,
    shared: np.ndarray,
    own: np.ndarray,
    multipliers: np.ndarray,
    fade: np.ndarray,
    team_spirit: float,
    zero_sum: float,
    totals: np.ndarray,
    so_far: np.ndarray,
) -> None:
    for place in range(len(tally)):
        totals[:] = 0  # By side: with its coach, and without.
        for seat, side in enumerate(sides):
            for event in range(len(shared)):
                more = tally[place, seat, event] - counted[place, seat, event]
                if more:
                    counted[place, seat, event] = tally[place, seat, event]
                    plain = more * shared[event] * fade[place]
                    coached = plain * multipliers[place, side, event]
                    so_far[place, seat] += (1 - team_spirit) * coached + more * own[event]
                    totals[side, 0] += coached
                    totals[side, 1] += plain
        for seat, side in enumerate(sides):
            so_far[place, seat] += (team_spirit * totals[side, 0] - zero_sum * totals[1 - side, 1]) / (len(sides) / 2)
