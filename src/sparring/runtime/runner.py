"""Where a league's learners play and learn. This is the crew of one process; `cluster` has the other."""

from collections.abc import Callable, Collection
from typing import NamedTuple, Protocol

import numpy as np

from sparring.agents.agent import Agent
from sparring.core.protocol import Game
from sparring.learning.learner import Learner
from sparring.learning.roles import Role, brief_for
from sparring.learning.schedules import Scheduled
from sparring.learning.settings import RolloutSettings
from sparring.play.rollout import Actor, Lineup, Outcomes
from sparring.play.table import Player
from sparring.runs.recipe import Recipe
from sparring.runtime.workers import Workers

Arrays = dict[str, np.ndarray]


class Update(NamedTuple):
    name: str
    steps: int
    game_seconds: float
    outcomes: Outcomes
    figures: dict[str, float]


class Crew(Protocol):
    def enlist(self, role: Role, random: np.random.Generator, state: Arrays | None = None) -> None:
        """Start a learner, or start it again."""

    def agent(self, name: str) -> Agent:
        """With its latest weights."""

    def snapshot(self, name: str, temperature: float) -> Agent: ...

    def states(self) -> dict[str, Arrays]: ...

    def idle(self) -> Collection[str]:
        """The learners that could begin an update now."""

    def begin(self, name: str, odds: dict[str, float], player_of: Callable[[str], Player], progress: float) -> None:
        """One rollout, and learning from it. `progress`, from 0 to 1, sets the scheduled rates."""

    def finish(self) -> Update | None:
        """The next update to be done, or None if that is taking a while."""


class LocalCrew:
    """Learners take turns, each with all the threads."""

    def __init__(self, game: Game, recipe: Recipe, workers: Workers) -> None:
        self._game, self._recipe, self._workers = game, recipe, workers
        self._learners: dict[str, Learner] = {}
        self._actors: dict[str, list[Actor]] = {}
        self._done: Update | None = None

    def enlist(self, role: Role, random: np.random.Generator, state: Arrays | None = None) -> None:
        learner = self._learners[role.name] = Learner(role, self._recipe, self._workers, random, state)
        brief, seeds = brief_for(role, self._game, self._recipe, self._workers.count), random.spawn(self._workers.count)
        self._actors[role.name] = [Actor(self._game, learner.agent, brief, seed) for seed in seeds]

    def agent(self, name: str) -> Agent:
        return self._learners[name].agent

    def snapshot(self, name: str, temperature: float) -> Agent:
        return self._learners[name].snapshot(temperature)

    def states(self) -> dict[str, Arrays]:
        return {name: learner.state() for name, learner in self._learners.items()}

    def idle(self) -> Collection[str]:
        return () if self._done else self._learners

    def begin(self, name: str, odds: dict[str, float], player_of: Callable[[str], Player], progress: float) -> None:
        self._done = self.improve(name, odds, player_of, progress)

    def finish(self) -> Update | None:
        done, self._done = self._done, None
        return done

    def improve(self, name: str, odds: dict[str, float], player_of: Callable[[str], Player], progress: float) -> Update:
        learner, spirit = self._learners[name], Scheduled.at(self._recipe, progress).team_spirit
        lineup = Lineup(name, learner.agent, odds, player_of, spirit, learner.version)
        seen, outcomes, seconds = zip(*self._workers.map(lambda a: a.roll(lineup), self._actors[name]), strict=True)
        steps, figures = learner.learn(seen, progress)
        return Update(name, steps, sum(seconds), Outcomes.joined(outcomes), figures)


def warm_up(start: Agent, game: Game, recipe: Recipe, workers: Workers) -> None:
    """Run a little of everything, so that a budget in minutes is not spent in the compiler."""
    tiny = recipe.model_copy(update={"rollout": RolloutSettings(matches=1, decisions=16 * workers.count)})
    crew = LocalCrew(game, tiny, workers)
    crew.enlist(Role("", start), np.random.default_rng(0))
    crew.improve("", {"": 1.0}, Player, 0.0)
