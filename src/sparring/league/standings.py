"""What the stored results between frozen players say: ratings, the Nash mixture and forgetting."""

import functools
from collections.abc import Sequence

import numpy as np

from sparring.league.payoffs import EXACT_GAMES, Payoffs
from sparring.league.roster import League, Member
from sparring.measure.nash import nash_mixture
from sparring.measure.ratings import Ratings, expected_scores, fit_ratings

_MOST_PLAYERS = 60
_PRIOR_GAMES = 2.0


def panel(league: League) -> list[Member]:
    """The frozen players that are measured against each other, oldest first. A very large league is thinned evenly."""
    frozen, mains = league.frozen(), league.frozen("main")
    step = -(-len(frozen) // _MOST_PLAYERS)
    needed = [*league.frozen("anchor")[:_MOST_PLAYERS], mains[0], mains[-1]]
    kept = {member.name for member in (*frozen[::step], *needed)} | set(league.results.records)
    kept |= {name for row in league.results.records.values() for name in row}
    return [member for member in frozen if member.name in kept]


class Standings:
    def __init__(self, names: Sequence[str], results: Payoffs, zero: str) -> None:
        """The player named `zero` is rated 0."""
        self.names, self._zero = list(names), zero
        records = np.array([[results.record(player, other) for other in names] for player in names])
        self._points, self.games, _, self._squares = records.transpose(2, 0, 1)

    @classmethod
    def of(cls, league: League) -> "Standings":
        return cls([member.name for member in panel(league)], league.results, league.frozen("main")[0].name)

    @property
    def median_games(self) -> float:
        """Of the pairs that have met."""
        return float(np.median(self.games[self.games > 0])) if self.games.any() else 0.0

    @property
    def is_exact(self) -> bool:
        return self.median_games >= EXACT_GAMES

    @functools.cached_property
    def ratings(self) -> Ratings:
        return fit_ratings(self._points, self.games, self._squares, self.names.index(self._zero))

    @property
    def measured(self) -> np.ndarray:
        """The row's mean score against the column; NaN where they have not met."""
        return np.divide(self._points, self.games, out=np.full(self.games.shape, np.nan), where=self.games > 0)

    @functools.cached_property
    def scores(self) -> np.ndarray:
        """As `measured`, but the fewer games a pair has played, the more its ratings speak for it."""
        return (self._points + _PRIOR_GAMES * expected_scores(self.ratings.elo)) / (self.games + _PRIOR_GAMES)

    def nash(self, oldest: int | None = None) -> dict[str, float]:
        """The players with a share in the mixture that none of them can beat; or in that of the oldest few."""
        shares, _ = nash_mixture(self.scores[:oldest, :oldest])
        return {name: float(share) for name, share in zip(self.names, shares, strict=False) if share > 0}

    def forgetting(self, lineage: Sequence[str]) -> dict[str, tuple[str, float]]:
        """For each snapshot after the first, the past self that it does worst against, and its score."""
        rows = [self.names.index(name) for name in lineage if name in self.names]
        worst = {row: min(rows[:age], key=self.scores[row].__getitem__) for age, row in enumerate(rows) if age}
        return {self.names[row]: (self.names[past], float(self.scores[row, past])) for row, past in worst.items()}
