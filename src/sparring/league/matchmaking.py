"""Choose opponents for learners (Vinyals et al. 2019, Methods, multi-agent learning).

A score is always the learner's. The answer is a whole distribution, not one draw, so it can be tested exactly and
handed to workers. Anchors and rechecks are additions: without them, a style that was once beaten is never met again,
and the learner forgets how to beat it.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sparring.league.roster import League, Member
from sparring.league.settings import Matchmaking, Weighting

Odds = dict[str, float]

_EVEN_PART = 1 / 3  # Of the anchors' share. The rest goes to those that are hard to beat.
_MOST_OPPONENTS, _RARE_DRAWS = 24, 8
_OUTCLASSED = 0.3
_MASTERED = 0.7
_EXPLOITER_STRUGGLES = 0.2


def opponent_odds(league: League, learner: Member, settings: Matchmaking) -> Odds:
    if learner.role == "league_exploiter":
        return prioritised(league, learner, league.frozen(), "hard")
    mains = league.learners("main")
    if learner.role == "main_exploiter":
        return _mix([(1.0, _against_main(league, learner, main)) for main in mains])
    usual = [(settings.past, prioritised(league, learner, league.past(settings), settings.weighting))]
    for main in mains:
        self_play = _self_play(league, learner, main)
        usual.append((settings.self_play / len(mains), self_play))
        usual.append((settings.forgotten / len(mains), _forgotten(league, learner, main) or self_play))
    anchors = league.frozen("anchor")
    anchor_share = settings.anchors if anchors else 0.0
    return _mix(
        [
            (anchor_share * _EVEN_PART, prioritised(league, learner, anchors, "uniform")),
            (anchor_share * (1 - _EVEN_PART), prioritised(league, learner, anchors, "hard")),
            (settings.recheck, _stalest(league, learner)),
            (1 - anchor_share - settings.recheck, _mix(usual)),
        ]
    )


def thinned(odds: Odds, random: np.random.Generator) -> Odds:
    """The same odds on average, over few enough opponents that one rollout's cost does not grow with the league."""
    rare = {name: chance for name, chance in odds.items() if chance < 1 / _MOST_OPPONENTS}
    if len(rare) <= _MOST_OPPONENTS:
        return odds
    total, names = sum(rare.values()), list(rare)
    drawn = random.choice(len(names), _RARE_DRAWS, p=np.array(list(rare.values())) / total)
    common = {name: chance for name, chance in odds.items() if name not in rare}
    return _mix([(1.0, common), *((total / _RARE_DRAWS, {names[index]: 1.0}) for index in drawn)])


def prioritised(league: League, learner: Member, pool: Sequence[Member], weighting: Weighting) -> Odds:
    """Prioritised fictitious self-play: each opponent in proportion to a function of the score against it."""
    scores = [league.score(learner, opponent) for opponent in pool]
    if weighting == "hard":
        weights = [(1 - score) ** 2 for score in scores]
    elif weighting == "variance":
        weights = [score * (1 - score) for score in scores]
    elif weighting == "quality":
        top = max((opponent.quality for opponent in pool), default=0.0)
        weights = [math.exp(opponent.quality - top) for opponent in pool]
    else:
        weights = [1.0] * len(pool)
    return _in_proportion(pool, weights)


def _self_play(league: League, learner: Member, main: Member) -> Odds:
    if league.score(learner, main) > _OUTCLASSED:
        return {main.name: 1.0}
    return prioritised(league, learner, league.snapshots_of(main), "variance")


def _forgotten(league: League, learner: Member, main: Member) -> Odds:
    """Main exploiters that the learner loses to, or else past selves that it has forgotten how to beat; or nothing."""
    exploiters = league.frozen("main_exploiter")
    if any(league.score(learner, exploiter) < _OUTCLASSED for exploiter in exploiters):
        return prioritised(league, learner, exploiters, "hard")
    past = league.snapshots_of(main)
    scores = [league.score(learner, snapshot) for snapshot in past]
    # Newer snapshots are expected to be harder, so the tail along which the score never rises is no sign of forgetting.
    end = next((index + 1 for index in reversed(range(1, len(past))) if scores[index - 1] < scores[index]), 0)
    if any(score < _MASTERED for score in scores[:end]):
        return prioritised(league, learner, past[:end], "hard")
    return {}


def _against_main(league: League, exploiter: Member, main: Member) -> Odds:
    if league.score(exploiter, main) >= _EXPLOITER_STRUGGLES:
        return {main.name: 1.0}
    curriculum = prioritised(league, exploiter, league.snapshots_of(main), "variance")
    return _mix([(0.5, {main.name: 1.0}), (0.5, curriculum)])


def _stalest(league: League, learner: Member) -> Odds:
    """Frozen players in proportion to the square of the time since the learner last met them."""
    pool = league.frozen()
    ages = [league.clock - league.payoffs.record(learner.name, other.name).measured_at for other in pool]
    return _in_proportion(pool, [age**2 for age in ages])


def _in_proportion(pool: Sequence[Member], weights: Sequence[float]) -> Odds:
    total = sum(weights)
    return {m.name: weight / total if total > 0 else 1 / len(pool) for m, weight in zip(pool, weights, strict=True)}


def _mix(parts: Sequence[tuple[float, Odds]]) -> Odds:
    mixed: Odds = defaultdict(float)
    for share, odds in parts:
        for name, chance in odds.items():
            mixed[name] += share * chance
    total = sum(mixed.values())
    return {name: chance / total for name, chance in mixed.items() if chance > 0}
