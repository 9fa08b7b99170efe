"""Train a best response to one fixed player.

Several starting points race for the first part of the budget, and the one that does best takes the rest.
"""

import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from sparring.agents.agent import Agent
from sparring.core.protocol import Game
from sparring.learning.roles import Role
from sparring.measure.scores import Score
from sparring.play.contest import Result
from sparring.play.table import Player
from sparring.runs.awake import awake_seconds
from sparring.runs.recipe import Recipe
from sparring.runs.tournament import Tournament, score_of
from sparring.runtime.runner import LocalCrew, warm_up
from sparring.runtime.workers import Workers

_RACE_SHARE = 0.2
_TEMPERATURES = (1.0, 0.4, 0.1)  # Against a fixed player nothing is gained by being unpredictable.
_MEASURING_SHARE = 0.04  # Of the games trained on, for the final score.
_GAMES = (40, 4000)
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
    game: Game,
    target: Player,
    starts: Mapping[str, Agent],
    recipe: Recipe,
    workers: Workers,
    on_progress: Callable[[float, float | None], None] | None = None,
) -> BestResponse:
    """`on_progress` gets the share of the budget that is spent, and the score in the latest games."""
    random, budget = np.random.default_rng(recipe.seed), recipe.budget
    for start in starts.values():
        warm_up(start, game, recipe, workers)
    crew, learners = LocalCrew(game, recipe, workers), list(starts)
    for name, start in starts.items():
        crew.enlist(Role(name, start, opponents=[target]), random.spawn(1)[0])
    scores: dict[str, list[np.ndarray]] = {name: [] for name in starts}
    began, steps, games, turn, done = awake_seconds(), 0, 0, 0, 0.0
    while done < 1 or turn < len(starts):
        if done >= _RACE_SHARE and turn >= len(starts) and len(learners) > 1:
            learners = [max(learners, key=lambda name: _lately(scores[name]))]
        name = learners[turn % len(learners)]
        update = crew.improve(name, {"target": 1.0}, lambda _: target, done)
        latest = update.outcomes.score
        scores[name] += [latest] if len(learners) > 1 else []
        steps, games, turn = steps + max(1, update.steps), games + len(latest), turn + 1
        done = steps / budget.steps if budget.steps else (awake_seconds() - began) / (60 * budget.minutes)
        if on_progress:
            on_progress(min(done, 1.0), float(latest.mean()) if len(latest) else None)
    seconds, name = awake_seconds() - began, max(learners, key=lambda name: _lately(scores[name]))
    tournament, count = Tournament(game, workers, random), 2 * int(np.clip(_MEASURING_SHARE * games, *_GAMES) / 2)
    exploiter = functools.partial(Player, _EXPLOITER, limits=game.spec.limits)
    agent = max(
        (crew.agent(name).at_temperature(temperature) for temperature in _TEMPERATURES),
        key=lambda candidate: tournament.score(exploiter(candidate), target, count // 2).score,
    )
    before = tournament.score(exploiter(starts[name]), target, count)
    (results,) = tournament.play([(exploiter(agent), target)], count, record=True)
    return BestResponse(agent, name, steps, seconds, before, score_of(game, results), results)


def _lately(scores: list[np.ndarray]) -> float:
    """The mean of the later half of the games."""
    joined = np.concatenate([np.zeros(0), *scores])
    return float(joined[len(joined) // 2 :].mean()) if len(joined) else 0.0


def is_conclusive(before: Score, after: Score) -> bool:
    """Whether the exploiter beats its target, or at least learned enough to draw level with it.

    Any player can be held to an even score by a copy of itself, so an exploiter that stays behind shows nothing.
    """
    learned = after.interval[0] > before.interval[1]
    return after.interval[0] > 0.5 or (learned and after.interval[1] >= 0.5)
