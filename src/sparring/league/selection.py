"""Pick a run's agent: the main snapshot whose worst score against the league's frozen players is highest."""

from sparring.league.roster import League, Member
from sparring.league.settings import LeagueSettings
from sparring.measure.scores import wilson_interval

_CONTENDERS, _THREATS = 3, 3
_RECENT = 32
_STANDARD_ERRORS = 1.5


def worst_case(league: League, candidate: Member) -> float:
    return min((league.score(candidate, other) for other in league.frozen() if other is not candidate), default=0.5)


def _candidates(league: League) -> list[Member]:
    """Newest first. In a very long run, the latest snapshots and some of the others."""
    mains = league.frozen("main")[::-1]
    return mains[:_RECENT] + mains[_RECENT :: -(-len(mains) // _RECENT)]


def best_snapshot(league: League, settings: LeagueSettings) -> Member:
    if league.chosen:
        return league.members[league.chosen]
    newest_first = _candidates(league)
    if settings.choose != "best_worst_case":
        return newest_first[0]
    return max(newest_first, key=lambda candidate: worst_case(league, candidate))


def pairs_to_measure(league: League) -> list[tuple[Member, Member]]:
    """The games most likely to change the choice: each snapshot that might be best, against its likeliest worst."""
    frozen = league.frozen()
    bounds = {
        candidate.name: {other.name: _bounds(league, candidate, other) for other in frozen if other is not candidate}
        for candidate in _candidates(league)
    }
    hopes = {name: min((high for _, high in row.values()), default=1.0) for name, row in bounds.items()}
    return [
        (league.members[name], league.members[threat])
        for name in sorted(hopes, key=lambda name: -hopes[name])[:_CONTENDERS]
        for threat in sorted(bounds[name], key=bounds[name].__getitem__)[:_THREATS]
    ]


def _bounds(league: League, player: Member, opponent: Member) -> tuple[float, float]:
    points, games, *_ = league.payoffs.record(player.name, opponent.name)
    return wilson_interval(points / games, games, _STANDARD_ERRORS) if games > 0 else (0.0, 1.0)
