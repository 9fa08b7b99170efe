"""How an exploiter played, beside its opponents in the same games. Sides alternate, so a difference is one of style."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from sparring.core.protocol import OUTCOME_EVENTS
from sparring.measure.scores import Tally

_DECAY = 0.997  # For each game: a memory of some hundreds.
_STANDARD_ERRORS = 3.0  # Each event is one more chance of a fluke.
_FEWEST_GAMES = 10


class Difference(NamedTuple):
    event: str
    own: float  # The mean count in a game.
    other: float
    error: float  # The standard error of own - other.


class EventStatistics(BaseModel):
    games: float = 0.0
    points: float = 0.0
    sums: dict[str, tuple[float, float, float]] = {}  # Of own counts, the opponents', and their squared difference.

    def plus(self, events: tuple[str, ...], new: Tally) -> "EventStatistics":
        kept = _DECAY**new.games
        sums = {
            event: tuple((kept * np.array(self.sums.get(event, (0, 0, 0))) + row).tolist())
            for event, row in zip(events, new.events, strict=True)
        }
        return EventStatistics(games=kept * self.games + new.games, points=kept * self.points + new.points, sums=sums)

    def differences(self) -> list[Difference]:
        """Those too large to be chance, the surest first. Results are left out: they are not a way of playing."""
        found = []
        for event, sums in self.sums.items():
            if self.games >= _FEWEST_GAMES and event not in (*OUTCOME_EVENTS, "reward"):
                own, other, square = (total / self.games for total in sums)
                error = (max(square - (own - other) ** 2, 0.0) / (self.games - 1)) ** 0.5
                if abs(own - other) > _STANDARD_ERRORS * error + 1e-9:
                    found.append(Difference(event, own, other, error))
        return sorted(found, key=lambda difference: difference.error / abs(difference.own - difference.other))
