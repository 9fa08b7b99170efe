"""Train a best response to one fixed player.

Several starting points race for the first part of the budget, and the one that does best takes the rest.
"""

import functools
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from sparring.agents.agent import Agent
from sparring.games.protocol import Game
from sparring.measure.scores import Score
from sparring.play.contest import Result
from sparring.play.table import Player
from sparring.training.learner import Learner, Role, warm_up
from sparring.training.recipe import Recipe
from sparring.training.tournament import Tournament, score_of
from sparring.training.workers import Workers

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
    learners = {
        name: Learner(Role(_EXPLOITER, start, opponents=[target]), game, recipe, workers, random.spawn(1)[0])
        for name, start in starts.items()
    }
    scores: dict[str, list[np.ndarray]] = {name: [] for name in starts}
    began, steps, games, turn, done = time.monotonic(), 0, 0, 0, 0.0
    while done < 1 or turn < len(starts):
        if done >= _RACE_SHARE and turn >= len(starts) and len(learners) > 1:
            leader = max(learners, key=lambda name: _lately(scores[name]))
            learners = {leader: learners[leader]}
        name = list(learners)[turn % len(learners)]
        update = learners[name].improve({"target": 1.0}, lambda _: target, done)
        latest = update.outcomes.score
        scores[name] += [latest] if len(learners) > 1 else []
        steps, games, turn = steps + max(1, update.steps), games + len(latest), turn + 1
        done = steps / budget.steps if budget.steps else (time.monotonic() - began) / (60 * budget.minutes)
        if on_progress:
            on_progress(min(done, 1.0), float(latest.mean()) if len(latest) else None)
    seconds, name = time.monotonic() - began, max(learners, key=lambda name: _lately(scores[name]))
    tournament, count = Tournament(game, workers, random), 2 * int(np.clip(_MEASURING_SHARE * games, *_GAMES) / 2)
    exploiter = functools.partial(Player, _EXPLOITER, limits=game.spec.limits)
    agent = max(
        (learners[name].agent.at_temperature(temperature) for temperature in _TEMPERATURES),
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
