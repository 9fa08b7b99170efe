"""Check the league's choice of agent against what else the run has measured, and overrule it if it is clearly worse.

A league judges its players only by each other. So it can prefer one that loses to random play, or that plays well only
at the temperature of its training.
"""

import math
from collections.abc import Iterator
from statistics import fmean

from sparring.agents.agent import Agent
from sparring.agents.storage import save_agent
from sparring.league.roster import League
from sparring.league.selection import best_snapshot
from sparring.measure.scores import Score
from sparring.play.player import Player
from sparring.runs.league_measures import against_fixed_opponents, head_to_head
from sparring.runs.run_folder import AgentSelection, Evaluation
from sparring.runs.tournament import Deadline
from sparring.runs.training_session import TrainingSession

WARM = "warm"
FRESH = 9  # The number of the attempt whose games had no part in the choice.
_WORTH_A_LOOK = 0.02  # An earlier snapshot's lead against the fixed opponents.
_SURE_AGAINST_RANDOM = 0.9  # Under this, a low temperature may be what holds the agent back.


def lead_of(one: Evaluation, other: Evaluation, only: str | None = None) -> tuple[float, float]:
    """The mean difference in score against the fixed opponents that both met, and its 95% margin."""
    pairs = [
        (one.scores[name], other.scores[name]) for name in one.scores if name in other.scores and only in (None, name)
    ]
    if not pairs:
        return 0.0, math.inf
    margin = math.hypot(*(score.margin for pair in pairs for score in pair)) / len(pairs)
    return fmean(a.score - b.score for a, b in pairs), margin


def _clearly_leads(one: Evaluation, other: Evaluation, only: str | None = None) -> bool:
    lead, margin = lead_of(one, other, only)
    return lead > margin


def is_better(rival: Evaluation, holder: Evaluation, duel: Score | None) -> bool:
    """It must be clearly better by one measure, and clearly worse by none. `duel` is its score against the holder."""
    if not holder.beats_random and _clearly_leads(rival, holder, "random"):
        return True
    wins, loses = (duel.interval[0] > 0.5, duel.interval[1] < 0.5) if duel else (False, False)
    return (wins or _clearly_leads(rival, holder)) and not (loses or _clearly_leads(holder, rival))


def least_exploitable(holder: Evaluation, history: list[Evaluation]) -> Evaluation:
    """Exploitability says little while every snapshot is lost against a best response, so the scores have a veto."""
    sound = [other for other in history if not _clearly_leads(holder, other) or lead_of(holder, other)[0] < 0.05]
    return min([holder, *sound], key=lambda each: math.inf if each.exploitability is None else each.exploitability)


def choose_agent(
    session: TrainingSession, league: League, deadline: Deadline | None
) -> tuple[Evaluation, AgentSelection]:
    """Returns the agent's scores, from games that had no part in overruling it."""

    def part(share: float) -> Deadline | None:
        return deadline and deadline.share(share)

    first = holder = session.frozen_player(best_snapshot(league, session.recipe.league).name)
    start, found = (
        session.frozen_player(league.frozen("main")[0].name),
        against_fixed_opponents(session, holder, part(0.5), final=True),
    )
    against_start = None if holder.name == start.name else head_to_head(session, holder, start, part(0.25))
    if not session.recipe.league.double_check:
        return found, AgentSelection(against_start=against_start)
    if found.exploitability is not None:
        holder = session.frozen_player(least_exploitable(found, session.state.history).name)
    if holder.name == first.name and (found.exploitability is None or not found.beats_random):
        for attempt, rival in enumerate(_rivals(session, holder, found, start, against_start), 1):
            theirs = against_fixed_opponents(session, rival, part(0.3), final=True, attempt=attempt)
            duel = head_to_head(session, rival, holder, part(0.2)) if found.exploitability is None else None
            if is_better(theirs, found, duel):
                holder, found = rival, theirs
    if holder.name == first.name:
        return found, AgentSelection(against_start=against_start)
    if holder.name not in league.members:
        assert isinstance(holder.policy, Agent)
        save_agent(holder.policy, session.game, session.folder.agent_folder(holder.name))
        league.variant_of(league.members[first.name], WARM)
    fresh = against_fixed_opponents(session, holder, part(0.7), final=True, attempt=FRESH)
    against_start = None if holder.name == start.name else head_to_head(session, holder, start, deadline)
    # If time has run out, the scores that it was chosen by are better than none.
    known = found if found.name == holder.name else next(m for m in session.state.history if m.name == holder.name)
    fresh.scores = known.scores | fresh.scores
    return fresh, AgentSelection(passed_over=first.name, against_start=against_start)


def _rivals(
    session: TrainingSession, holder: Player, found: Evaluation, start: Player, against_start: Score | None
) -> Iterator[Player]:
    """Those that what has been measured so far speaks for."""
    earlier = [evaluation for evaluation in session.state.history if evaluation.name != holder.name]
    best = max(reversed(earlier), key=lambda evaluation: lead_of(evaluation, found)[0], default=None)
    names = [best.name] if best and lead_of(best, found)[0] > _WORTH_A_LOOK else []
    names += [start.name] if against_start and against_start.interval[1] < 0.5 else []
    agent, against_random = holder.policy, found.scores.get("random")
    assert isinstance(agent, Agent)
    if agent.temperature < 1 and against_random and against_random.score < _SURE_AGAINST_RANDOM:
        yield holder._replace(name=f"{holder.name}-{WARM}", policy=agent.at_temperature(1.0))
    yield from map(session.frozen_player, dict.fromkeys(names))
