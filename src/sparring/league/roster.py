"""The members of a league and their results."""

import math
import re
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from sparring.league.payoffs import Payoffs, Record
from sparring.league.settings import LeagueSettings, Matchmaking

Role = Literal["main", "main_exploiter", "league_exploiter", "anchor"]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]  # It also names a folder.

_QUALITY_RATE = 0.01
# A learner's record describes its recent selves, so a snapshot takes it as a hint that real games soon outweigh.
_INHERITED_GAMES = 8.0


class Member(BaseModel):
    name: Name
    role: Role
    frozen: bool
    learner: Name | None = None  # Whose snapshot this is.
    origin: Name | None = None  # The frozen player that these weights were trained from.
    teacher: Name | None = None  # The imitated player that training stays close to.
    style: str | None = None  # For an anchor, whom it imitates.
    since: float = 0.0  # On the league's clock: when it was frozen, or a learner's latest snapshot.
    steps: int = 0
    quality: float = 0.0


class League(BaseModel):
    members: dict[Name, Member] = {}  # Oldest first.
    payoffs: Payoffs = Payoffs()
    clock: float = 0.0  # In the unit of the run's budget.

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
        return self.payoffs.score(player.name, opponent.name)

    def add(self, member: Member) -> Member:
        if member.name in self.members:
            raise ValueError(f"The league already has a member named {member.name}.")
        self.members[member.name] = member
        return member

    def report(self, player: Member, opponent: Member, score: float, settings: LeagueSettings) -> None:
        """Add one game. Only a learner changes, so results between frozen players never fade."""
        decay = 1.0 if player.frozen and opponent.frozen else settings.payoff_decay
        self.payoffs.add(player.name, opponent.name, score, decay=decay, now=self.clock)
        beats_the_past = player.role == "main" and not player.frozen and opponent.frozen and score > 0.5
        if beats_the_past and settings.matchmaking.weighting == "quality":
            # Berner et al. 2019, Appendix N: q -= rate / (N p), where p is the softmax of q.
            past = self.past(settings.matchmaking)
            ratios = [math.exp(min(other.quality - opponent.quality, 5.0)) for other in past]
            opponent.quality -= _QUALITY_RATE * sum(ratios) / len(ratios)

    def snapshot(self, learner: Member) -> Member:
        """Add a frozen copy of a learner. The caller stores its weights, before any reset."""
        copy = learner.model_copy()
        copy.name = f"{learner.name}-{len(self.snapshots_of(learner)):03}"
        copy.frozen, copy.learner, copy.since = True, learner.name, self.clock
        copy.quality = max((member.quality for member in self.frozen(learner.role)), default=0.0)
        for other in self.members:
            points, games, measured_at = self.payoffs.record(learner.name, other)
            if games > 0:
                kept = min(1.0, _INHERITED_GAMES / games)
                self.payoffs.put(copy.name, other, Record(kept * points, kept * games, measured_at))
        learner.since = self.clock
        return self.add(copy)

    def restart(self, learner: Member, source: Member) -> None:
        """Note that a learner now has a frozen player's weights. Its results so far no longer describe it."""
        learner.origin, learner.teacher = source.name, source.teacher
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
