"""Who has scored what against whom.

Unlike in AlphaStar's pseudocode, a pair with few games is pulled towards 0.5: one lucky win would otherwise drop that
opponent from the draw.
"""

from typing import NamedTuple

from pydantic import BaseModel

from sparring.measure.scores import Tally

EXACT_GAMES = 1e9  # What a result that was worked out on the game's tree counts as.
_PRIOR_GAMES = 2.0


class Record(NamedTuple):
    points: float = 0.0
    games: float = 0.0
    measured_at: float = 0.0  # On the league's clock.
    squares: float = 0.0  # The sum of (score - 0.5) squared, which is the same for both players.

    def scaled(self, factor: float) -> "Record":
        return Record(factor * self.points, factor * self.games, self.measured_at, factor * self.squares)

    def plus(self, new: Tally, *, decay: float, now: float) -> "Record":
        """Older games fade by `decay` for each new one. The new ones were played alike, and all count in full."""
        points, games, _, squares = self.scaled(decay**new.games)
        return Record(points + new.points, games + new.games, now, squares + new.squares)


class Payoffs(BaseModel):
    """Each pair is stored once, under the name that sorts first, so its two scores always add up to 1."""

    records: dict[str, dict[str, Record]] = {}

    def record(self, player: str, opponent: str) -> Record:
        if player <= opponent:
            return self.records.get(player, {}).get(opponent, Record())
        record = self.record(opponent, player)
        return record._replace(points=record.games - record.points)

    def put(self, player: str, opponent: str, record: Record) -> None:
        if player > opponent:
            player, opponent, record = opponent, player, record._replace(points=record.games - record.points)
        self.records.setdefault(player, {})[opponent] = record

    def add(self, player: str, opponent: str, new: Tally, *, decay: float = 1.0, now: float = 0.0) -> None:
        if player != opponent:
            self.put(player, opponent, self.record(player, opponent).plus(new, decay=decay, now=now))

    def score(self, player: str, opponent: str) -> float:
        record = self.record(player, opponent)
        return (record.points + _PRIOR_GAMES / 2) / (record.games + _PRIOR_GAMES)

    def forget(self, player: str) -> None:
        self.records.pop(player, None)
        for row in self.records.values():
            row.pop(player, None)
