"""Who has scored what against whom.

Unlike in AlphaStar's pseudocode, a pair with few games is pulled towards 0.5: one lucky win would otherwise drop that
opponent from the draw.
"""

from typing import NamedTuple

from pydantic import BaseModel

_PRIOR_GAMES = 2.0


class Record(NamedTuple):
    points: float = 0.0
    games: float = 0.0
    measured_at: float = 0.0  # On the league's clock.


class Payoffs(BaseModel):
    """Each pair is stored once, under the name that sorts first, so its two scores always add up to 1."""

    records: dict[str, dict[str, Record]] = {}

    def record(self, player: str, opponent: str) -> Record:
        if player <= opponent:
            return self.records.get(player, {}).get(opponent, Record())
        points, games, measured_at = self.record(opponent, player)
        return Record(games - points, games, measured_at)

    def put(self, player: str, opponent: str, record: Record) -> None:
        if player > opponent:
            player, opponent, record = opponent, player, record._replace(points=record.games - record.points)
        self.records.setdefault(player, {})[opponent] = record

    def add(self, player: str, opponent: str, score: float, *, decay: float, now: float) -> None:
        if player != opponent:
            points, games, _ = self.record(player, opponent)
            self.put(player, opponent, Record(decay * points + score, decay * games + 1, now))

    def score(self, player: str, opponent: str) -> float:
        points, games, _ = self.record(player, opponent)
        return (points + _PRIOR_GAMES / 2) / (games + _PRIOR_GAMES)

    def forget(self, player: str) -> None:
        self.records.pop(player, None)
        for row in self.records.values():
            row.pop(player, None)
