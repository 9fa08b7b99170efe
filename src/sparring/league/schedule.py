"""When each learner trains, when it is frozen, and where an exploiter starts again.

AlphaStar's gates are fixed numbers of steps. Here they are multiples of a period, the league's budget divided by its
number of snapshots, so that a run of five minutes and one of five days have the same shape.
"""

import numpy as np

from sparring.league.roster import League, Member
from sparring.league.settings import LeagueSettings

# TStarBot-X (Han et al. 2020) carries on from an exploiter that is behind the main agent, but within reach of it.
_WITHIN_REACH = (0.2, 0.5)


def next_learner(league: League, settings: LeagueSettings) -> Member:
    """The one that is farthest behind its share of the steps."""
    exploiters = settings.main_exploiters + settings.league_exploiters

    def share(learner: Member) -> float:
        if learner.role == "main":
            return (1 - settings.exploiter_share) / settings.main_agents
        return settings.exploiter_share / exploiters

    return min(league.learners(), key=lambda learner: learner.steps / share(learner))


def is_ready_to_freeze(league: League, learner: Member, period: float, settings: LeagueSettings) -> bool:
    periods = (league.clock - learner.since) / period
    if learner.role == "main":
        return periods >= 1
    targets = league.learners("main") if learner.role == "main_exploiter" else league.frozen()
    games = sum(league.payoffs.record(learner.name, target.name).games for target in targets)
    weakest = min(league.score(learner, target) for target in targets)
    # A score's standard error is at most 0.5 / sqrt(games), and the lead must be two of those.
    is_sure = games >= settings.gate_games and (weakest - 0.5) * games**0.5 >= 1
    return periods >= _timeout(learner, settings) or (periods >= 1 and weakest > settings.gate_score and is_sure)


def progress_of(league: League, learner: Member, period: float, settings: LeagueSettings) -> float:
    """How far along its schedules a learner is, from 0 to 1."""
    if learner.role == "main" or settings.exploiter_schedule == "run":
        return league.clock / (period * settings.snapshots)
    return (league.clock - learner.since) / (period * _timeout(learner, settings))


def _timeout(exploiter: Member, settings: LeagueSettings) -> float:
    return settings.main_exploiter_periods if exploiter.role == "main_exploiter" else settings.league_exploiter_periods


def restart_source(
    league: League, learner: Member, settings: LeagueSettings, random: np.random.Generator
) -> Member | None:
    """After a learner's snapshot: the frozen player whose weights it takes, or None if it carries on."""
    if learner.role == "main":
        return None
    if learner.role == "league_exploiter" and random.random() >= settings.league_exploiter_reset:
        return None
    if settings.restart_from_main and random.random() < settings.restart_from_main:
        return league.frozen("main")[-1]
    if settings.inherit:
        main = league.learners("main")[0]
        scores = {
            past.name: league.score(past, main)
            for past in league.frozen(learner.role)
            if league.payoffs.record(past.name, main.name).games > 0
        }
        promising = [name for name, score in scores.items() if _WITHIN_REACH[0] <= score <= _WITHIN_REACH[1]]
        if promising:
            return league.members[max(promising, key=scores.__getitem__)]
    return fresh_start(league, random)


def fresh_start(league: League, random: np.random.Generator) -> Member:
    """An imitated style, the likelier the more it troubles the main agent; without demos, the first weights."""
    main, anchors = league.learners("main")[0], league.frozen("anchor")
    if not anchors:
        return league.snapshots_of(main)[0]
    trouble = np.array([league.score(anchor, main) for anchor in anchors]) ** 2 + 1e-9
    return anchors[random.choice(len(anchors), p=trouble / trouble.sum())]
