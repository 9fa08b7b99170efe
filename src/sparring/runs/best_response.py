"""Train a best response to one fixed player.

Several starting points race for the first part of the budget, and the one that does best takes the rest.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.storage import save_agent
from sparring.core.protocol import Game
from sparring.measure.scores import Score
from sparring.play.actor import LearnerSpec
from sparring.play.contest import Result
from sparring.play.player import Player
from sparring.runs.awake import awake_seconds
from sparring.runs.budget import BudgetMeter
from sparring.runs.exploit_folder import ExploitFolder, ExploitState
from sparring.runs.tournament import Deadline, Tournament, TournamentWorker, score_of, tournament_workers
from sparring.runs.training_session import closing_seconds
from sparring.runtime.group import Replicas
from sparring.runtime.runner import Learners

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

    @property
    def is_conclusive(self) -> bool:
        """Whether the exploiter beats its target, or at least learned enough to draw level with it.

        Any player can be held to an even score by a copy of itself, so an exploiter that stays behind shows nothing.
        """
        low, high = self.after.interval
        return low > 0.5 or (low > self.before.interval[1] and high >= 0.5)


def train_best_response(
    games: Replicas[Game],
    target: Player,
    starts: Mapping[str, Agent],
    folder: ExploitFolder,
    state: ExploitState,
    on_progress: Callable[[float, float | None], None] | None = None,
) -> BestResponse:
    """From wherever `state` stands. `on_progress` gets the share of the budget spent, and the latest games' score."""
    recipe, game, meter = state.recipe, games.local, BudgetMeter(state, state.recipe.budget)
    random, saved = np.random.default_rng([recipe.seed, state.steps]), folder.load_tensors(state)
    learners = Learners(games, recipe, recipe.compute.precision, list(starts.values()))
    for name in state.racing:
        learners.add_learner(LearnerSpec(name, starts[name], opponents=[target]), random, saved.get(name))

    def save() -> None:
        folder.save(state, learners.states())
        save_agent(learners.snapshot(_leader(state), _TEMPERATURES[0], averaged=False), game, folder.path)

    with meter.running():
        while meter.done < 1 or state.turns < len(starts):
            score = _take_turn(learners, target, state, meter, len(starts))
            if on_progress:
                on_progress(min(meter.done, 1.0), score)
            meter.checkpoint(save)
        save()
    name, end = _leader(state), awake_seconds() + closing_seconds(meter.total, meter.spent)
    deadline = None if recipe.budget.steps else Deadline(end, state.seconds / state.games if state.games else None)
    # Training can make a start worse, so the start is a candidate too.
    candidates = [*(learners.snapshot(name, heat, averaged=False) for heat in _TEMPERATURES), starts[name]]
    count = 2 * int(np.clip(_MEASURING_SHARE * state.games, *_GAMES) / 2)
    agent, before, after = _measure(
        tournament_workers(games), candidates, starts[name], target, count, deadline, random
    )
    return BestResponse(agent, name, state.steps, state.seconds, score_of(game, before), score_of(game, after), after)


def _take_turn(
    learners: Learners, target: Player, state: ExploitState, meter: BudgetMeter, starts: int
) -> float | None:
    """One rollout of one of those in the race. Returns its score, if any game ended."""
    if meter.done >= _RACE_SHARE and state.turns >= starts:
        state.racing = {_leader(state): []}
    name = list(state.racing)[state.turns % len(state.racing)]
    update = learners.update(name, {"target": 1.0}, lambda _: target, min(meter.done, 1.0))
    state.turns += 1
    meter.count(max(1, update.steps))
    if (ended := update.total) is None:
        return None
    state.racing[name].append((ended.points, ended.games))
    state.games += ended.games
    return ended.points / ended.games


def _leader(state: ExploitState) -> str:
    """By the mean score in the later half of the rollouts."""

    def lately(name: str) -> float:
        later = state.racing[name][len(state.racing[name]) // 2 :]
        return sum(points for points, _ in later) / max(1, sum(games for _, games in later))

    return max(state.racing, key=lately)


def _measure(
    workers: Replicas[TournamentWorker],
    candidates: list[Agent],
    start: Agent,
    target: Player,
    count: int,
    deadline: Deadline | None,
    random: np.random.Generator,
) -> tuple[Agent, list[Result], list[Result]]:
    """The best of the candidates, the start's results, and fresh ones of that candidate."""

    def play(agents: list[Agent], games: int, share: float, record: bool = False) -> list[list[Result]]:
        pairs = [(Player(_EXPLOITER, agent, limits=workers.local.game.spec.limits), target) for agent in agents]
        return Tournament(workers, random, deadline=deadline and deadline.share(share)).play(
            pairs, games, record=record
        )

    trials = [np.mean([result.score for result in results] or 0) for results in play(candidates, count // 2, 0.3)]
    agent = candidates[int(np.argmax(trials))]
    (before,), (after,) = play([start], count, 0.4), play([agent], count, 1, record=True)
    # A verdict needs some games, however long they take.
    deadline = None
    return agent, before or play([start], _FEWEST_GAMES, 1)[0], after or play([agent], _FEWEST_GAMES, 1, record=True)[0]
