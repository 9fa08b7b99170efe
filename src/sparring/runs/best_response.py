"""Train a best response to one fixed player.

Several starting points race for the first part of the budget, and the one that does best takes the rest.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from sparring.agents.agent import Agent
from sparring.core.protocol import Game
from sparring.learning.roles import Role
from sparring.measure.scores import Score
from sparring.measure.tally import Tally
from sparring.play.contest import Result
from sparring.play.table import Player
from sparring.runs.awake import awake_seconds
from sparring.runs.recipe import Recipe
from sparring.runs.session import closing_seconds
from sparring.runs.tournament import Court, Deadline, Tournament, open_courts, score_of
from sparring.runtime.group import Replicas
from sparring.runtime.learners import Learners

_RACE_SHARE = 0.2
_TEMPERATURES = (1.0, 0.4, 0.1)  # Against a fixed player nothing is gained by being unpredictable.
_MEASURING_SHARE = 0.04  # Of the games trained on, for the final score.
_GAMES, _FEWEST_GAMES = (40, 4000), 2
_EXPLOITER = "exploiter"


class BestResponse(NamedTuple):
    agent: Agent
    start: str
    steps: int
    seconds: float
    before: Score  # Of its starting point.
    after: Score  # On games that had no part in training or in any choice.
    results: list[Result]  # Those games, with their moves.


def train_best_response(
    games: Replicas[Game],
    target: Player,
    starts: Mapping[str, Agent],
    recipe: Recipe,
    on_progress: Callable[[float, float | None], None] | None = None,
) -> BestResponse:
    """`on_progress` gets the share of the budget that is spent, and the score in the latest games."""
    random, budget, racing = np.random.default_rng(recipe.seed), recipe.budget, list(starts)
    learners = Learners(games, recipe, recipe.compute.precision, list(starts.values()))
    for name, start in starts.items():
        learners.enlist(Role(name, start, opponents=[target]), random)
    tallies: dict[str, list[Tally]] = {name: [] for name in starts}
    began, steps, played, turn, done = awake_seconds(), 0, 0, 0, 0.0
    while done < 1 or turn < len(starts):
        if done >= _RACE_SHARE and turn >= len(starts) and len(racing) > 1:
            racing = [max(racing, key=lambda name: _lately(tallies[name]))]
        name = racing[turn % len(racing)]
        update = learners.update(name, {"target": 1.0}, lambda _: target, done)
        if latest := update.total:
            tallies[name] += [latest] if len(racing) > 1 else []
            played += latest.games
        steps, turn = steps + max(1, update.steps), turn + 1
        done = steps / budget.steps if budget.steps else (awake_seconds() - began) / (60 * budget.minutes)
        if on_progress:
            on_progress(min(done, 1.0), latest and latest.points / latest.games)
    seconds, name = awake_seconds() - began, max(racing, key=lambda name: _lately(tallies[name]))
    end = awake_seconds() + closing_seconds(60 * budget.minutes, seconds)
    deadline = None if budget.steps else Deadline(end, seconds / played if played else None)
    candidates = [learners.snapshot(name, temperature, averaged=False) for temperature in _TEMPERATURES]
    count = 2 * int(np.clip(_MEASURING_SHARE * played, *_GAMES) / 2)
    agent, before, results = _measure(open_courts(games), candidates, starts[name], target, count, deadline, random)
    game = games.local
    return BestResponse(agent, name, steps, seconds, score_of(game, before), score_of(game, results), results)


def _measure(
    courts: Replicas[Court],
    candidates: list[Agent],
    start: Agent,
    target: Player,
    count: int,
    deadline: Deadline | None,
    random: np.random.Generator,
) -> tuple[Agent, list[Result], list[Result]]:
    """The best of the candidates, the start's results, and fresh ones of that candidate."""

    def play(agents: list[Agent], games: int, share: float, record: bool = False) -> list[list[Result]]:
        pairs = [(Player(_EXPLOITER, agent, limits=courts.local.game.spec.limits), target) for agent in agents]
        return Tournament(courts, random, deadline=deadline and deadline.share(share)).play(pairs, games, record=record)

    trials = [np.mean([result.score for result in results] or 0) for results in play(candidates, count // 2, 0.3)]
    agent = candidates[int(np.argmax(trials))]
    (before,), (after,) = play([start], count, 0.4), play([agent], count, 1, record=True)
    # A verdict needs some games, however long they take.
    deadline = None
    return agent, before or play([start], _FEWEST_GAMES, 1)[0], after or play([agent], _FEWEST_GAMES, 1, record=True)[0]


def _lately(tallies: list[Tally]) -> float:
    """The mean score in the later half of the rollouts."""
    later = tallies[len(tallies) // 2 :]
    return sum(tally.points for tally in later) / max(1, sum(tally.games for tally in later))


def is_conclusive(before: Score, after: Score) -> bool:
    """Whether the exploiter beats its target, or at least learned enough to draw level with it.

    Any player can be held to an even score by a copy of itself, so an exploiter that stays behind shows nothing.
    """
    learned = after.interval[0] > before.interval[1]
    return after.interval[0] > 0.5 or (learned and after.interval[1] >= 0.5)
