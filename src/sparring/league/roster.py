"""The members of a league and their results."""

import math
import re
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from sparring.league.event_statistics import EventStatistics
from sparring.league.payoffs import Payoffs, Record
from sparring.league.settings import LeagueSettings, Matchmaking
from sparring.measure.scores import Tally

Role = Literal["main", "main_exploiter", "league_exploiter", "anchor"]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]  # It also names a folder.

_QUALITY_RATE = 0.01
_MOST_FALL = 2.0  # In one report. A batch of games was drawn before any of them could lower the odds.
# A learner's record describes its recent selves, so a snapshot takes it as a hint that real games soon outweigh.
_INHERITED_GAMES = 8.0
_INHERITED_RECORDS = 40  # The hardest. With all, the table would grow with the square of the league.
_RECENT_DECAY, _LEAST_SPREAD = 0.9995, 0.005


class Member(BaseModel):
    name: Name
    role: Role
    frozen: bool
    learner: Name | None = None  # Whose snapshot this is.
    origin: Name | None = None  # The frozen player that these weights were trained from.
    parent: Name | None = None  # The latest frozen player that had these weights, or earlier ones of theirs.
    teacher: Name | None = None  # The imitated player that training stays close to.
    style: str | None = None  # For an anchor, whom it imitates.
    since: float = 0.0  # On the league's clock: when it was frozen, or a learner's latest snapshot.
    steps: int = 0
    quality: float = 0.0
    bonus: dict[str, float] = {}  # Reward weights of its own.
    conduct: EventStatistics | None = None  # An exploiter's, in its latest games.


class League(BaseModel):
    members: dict[Name, Member] = {}  # Oldest first.
    payoffs: Payoffs = Payoffs()  # For matchmaking: they fade, and snapshots inherit them.
    results: Payoffs = Payoffs()  # For measuring: only games between frozen players, all in full.
    recent: Record = Record()  # Of everyone's latest games.
    clock: float = 0.0  # In the unit of the run's budget.
    chosen: Name | None = None  # The run's agent, from when training last ended.

    def check(self) -> None:
        """Of a league that has begun. Raises ValueError."""
        if not (self.learners("main") and self.frozen("main")):
            raise ValueError("it has no main agent")
        for name, member in self.members.items():
            named = {member.learner, member.origin, member.parent, member.teacher, self.chosen} - {None}
            needed = member.learner if member.frozen else member.origin
            if name != member.name or not named <= set(self.members) or (needed is None and member.role != "anchor"):
                raise ValueError(f"{name} refers to a player that is not in it")

    def learners(self, role: Role | None = None) -> list[Member]:
        return [m for m in self.members.values() if not m.frozen and role in (None, m.role)]

    def frozen(self, role: Role | None = None) -> list[Member]:
        return [m for m in self.members.values() if m.frozen and role in (None, m.role)]

    def past(self, settings: Matchmaking) -> list[Member]:
        """The frozen players that main agents draw from. Without a share of their own, anchors are not among them."""
        return [m for m in self.frozen() if settings.anchors or m.role != "anchor"]

    def snapshots_of(self, learner: Member) -> list[Member]:
        return [m for m in self.members.values() if m.learner == learner.name]

    def score(self, player: Member, opponent: Member) -> float:
        """On the scale of a game that is simply won or lost, so that one set of thresholds serves every game.

        In poker, a few hundredths above 0.5 is a rout. The lead is divided by how far single results lie from 0.5.
        """
        spread = ((self.recent.squares + 0.25) / (self.recent.games + 1)) ** 0.5
        lead = (self.payoffs.score(player.name, opponent.name) - 0.5) / (2 * max(spread, _LEAST_SPREAD))
        return min(1.0, max(0.0, 0.5 + lead))

    def add(self, member: Member) -> Member:
        if member.name in self.members:
            raise ValueError(f"The league already has a member named {member.name}.")
        self.members[member.name] = member
        return member

    def report(self, player: Member, opponent: Member, new: Tally, settings: LeagueSettings) -> None:
        """Add games. Only a learner changes, so results between frozen players never fade."""
        decay = 1.0 if player.frozen and opponent.frozen else settings.payoff_decay
        self.payoffs.add(player.name, opponent.name, new, decay=decay, now=self.clock)
        self.recent = self.recent.plus(new, decay=_RECENT_DECAY, now=self.clock)
        if player.frozen and opponent.frozen:
            self.results.add(player.name, opponent.name, new)
        meets_the_past = player.role == "main" and not player.frozen and opponent.frozen
        if meets_the_past and settings.matchmaking.weighting == "quality":
            # Berner et al. 2019, Appendix N: for each win, q -= rate / (N p), where p is the softmax of q.
            past = self.past(settings.matchmaking)
            ratios = [math.exp(min(other.quality - opponent.quality, 5.0)) for other in past]
            opponent.quality -= min(_QUALITY_RATE * new.wins * sum(ratios) / len(ratios), _MOST_FALL)

    def snapshot(self, learner: Member) -> Member:
        """Add a frozen copy of a learner. The caller stores its weights, before any reset."""
        copy = learner.model_copy()
        copy.name = f"{learner.name}-{len(self.snapshots_of(learner)):03}"
        copy.frozen, copy.learner, copy.since = True, learner.name, self.clock
        copy.quality = max((member.quality for member in self.frozen(learner.role)), default=0.0)
        met = [other for other in self.members if self.payoffs.record(learner.name, other).games > 0]
        for other in sorted(met, key=lambda other: self.payoffs.score(learner.name, other))[:_INHERITED_RECORDS]:
            record = self.payoffs.record(learner.name, other)
            self.payoffs.put(copy.name, other, record.scaled(min(1.0, _INHERITED_GAMES / record.games)))
        learner.since, learner.parent = self.clock, copy.name
        return self.add(copy)

    def variant_of(self, snapshot: Member, suffix: str) -> Member:
        """A frozen player with another's weights, which plays them differently. The caller stores it."""
        name = f"{snapshot.name}-{suffix}"
        return self.members.get(name) or self.add(snapshot.model_copy(update={"name": name, "parent": snapshot.name}))

    def restart(self, learner: Member, source: Member) -> None:
        """Note that a learner now has a frozen player's weights. Its results so far no longer describe it."""
        learner.origin = learner.parent = source.name
        learner.teacher, learner.conduct = source.teacher, None
        self.payoffs.forget(learner.name)


def found_league(settings: LeagueSettings, styles: list[str]) -> League:
    """A league of learners, and of an anchor for each imitated style."""
    league = League()
    for number, style in enumerate(styles):
        label = re.sub(r"[^A-Za-z0-9]+", "_", style)[-32:].strip("_")
        name = f"style{number}-{label}".rstrip("-")
        league.add(Member(name=name, role="anchor", frozen=True, style=style, teacher=name))
    counts: dict[Role, int] = {
        "main": settings.main_agents,
        "main_exploiter": settings.main_exploiters,
        "league_exploiter": settings.league_exploiters,
    }
    for role, count in counts.items():
        for number in range(count):
            league.add(Member(name=f"{role}{number + 1}" if count > 1 else role, role=role, frozen=False))
    return league
