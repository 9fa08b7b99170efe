"""What the stages of a run share while it trains: its state, its budget, saving, and news of progress."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.storage import load_agent
from sparring.core.privacy import public_name
from sparring.core.protocol import Game
from sparring.play.player import Player
from sparring.runs.awake import awake_seconds
from sparring.runs.budget import BudgetMeter
from sparring.runs.checkpoints import Tensors
from sparring.runs.curves import Curves
from sparring.runs.run_folder import RunFolder, RunState
from sparring.runs.tournament import Deadline, tournament_workers
from sparring.runtime.group import Replicas

_AGENTS_IN_MEMORY = 32
_CLOSING_SHARE, _CLOSING_SECONDS = 0.1, 15.0  # Beyond its budget, a run may take the longer of these.
_OTHER_OVERHEAD_SECONDS = 9.0  # Of that, for starting up and for the report.
_SECONDS_BETWEEN_TICKS = 0.2


@dataclass(frozen=True)
class Progress:
    phase: str
    done: float  # The share of the budget.
    seconds_left: float
    steps: int
    steps_per_second: float
    players: int
    scores: Mapping[str, float]  # The latest, against fixed opponents.
    exploitability: float | None  # The latest, where it is exact.

    @classmethod
    def preparing(cls, state: RunState) -> "Progress":
        return cls("preparing", 0.0, 0.0, state.steps, 0.0, 0, {}, None)


def closing_seconds(budget: float, spent: float) -> float:
    """For the games that measure what has been trained. The last update may have run past the budget."""
    allowed = max(_CLOSING_SHARE * budget, _CLOSING_SECONDS) - _OTHER_OVERHEAD_SECONDS
    return max(allowed / 2, allowed - max(0.0, spent - budget))


class TrainingSession:
    def __init__(
        self,
        games: Replicas[Game],
        folder: RunFolder,
        state: RunState,
        opponents: Sequence[Player],
        on_progress: Callable[[Progress], None] | None,
    ) -> None:
        self.games, self.folder, self.state, self.recipe = games, folder, state, state.recipe
        self.game, self.workers = games.local, tournament_workers(games)
        self.frozen_agent = functools.lru_cache(_AGENTS_IN_MEMORY)(self._load)
        self.random = np.random.default_rng([self.recipe.seed, state.steps])
        self.opponents = opponents  # The recipe's, which are only measured against.
        self.saved = folder.load_tensors(state)
        self._curves, self._on_progress = Curves(folder.tensorboard, state.steps + 1), on_progress
        self.meter = BudgetMeter(state, self.recipe.budget)
        self._started, self._announced = (state.seconds, state.steps), 0.0

    def closing(self) -> Deadline | None:
        """For the measurements after the budget."""
        seconds = closing_seconds(self.meter.total, self.meter.spent)

        def tick() -> None:
            if deadline and awake_seconds() - self._announced > _SECONDS_BETWEEN_TICKS:
                self.announce("measuring", deadline.seconds_left)

        deadline = self.deadline(seconds, tick)
        self.announce("measuring", seconds if deadline else 0)
        return deadline

    def deadline(self, seconds: float, on_tick: Callable[[], None] | None = None) -> Deadline | None:
        """A budget in steps has none, so that one seed gives one run."""
        state = self.state
        pace = state.seconds / state.games if state.games else None
        return None if self.recipe.budget.steps else Deadline(awake_seconds() + seconds, pace, on_tick)

    def _load(self, name: str) -> Agent:
        return load_agent(self.folder.agent_folder(name), self.game.spec)

    def frozen_player(self, name: str) -> Player:
        assert self.state.league is not None
        # Anchors stand in for the recorded players, whom the limits did not bind.
        is_free = self.state.league.members[name].role == "anchor"
        return Player(name, self.frozen_agent(name), limits=None if is_free else self.game.spec.limits)

    def log(self, group: str, figures: Mapping[str, float]) -> None:
        self._curves.add({f"{group}/{public_name(name)}": float(x) for name, x in figures.items()}, self.state.steps)

    def announce(self, phase: str, seconds_left: float | None = None) -> None:
        state, self._announced = self.state, awake_seconds()
        if self._on_progress:
            speed = (state.steps - self._started[1]) / max(state.seconds - self._started[0], 1e-9)
            left = max(0.0, self.meter.total - self.meter.spent) / (max(speed, 1.0) if self.recipe.budget.steps else 1)
            left = left if seconds_left is None else max(0.0, seconds_left)
            players = len(state.league.members) if state.league else 0
            done = min(1.0, self.meter.spent / self.meter.total)
            latest = state.history[-1] if state.history else None
            scores = {name: score.score for name, score in latest.scores.items()} if latest else {}
            exact = latest.exploitability if latest else None
            self._on_progress(Progress(phase, done, left, state.steps, speed, players, scores, exact))

    def advance(self, phase: str, steps: int, tensors: Callable[[], Tensors]) -> None:
        """Count a piece of work, at a point where the run could be saved. If asked to stop, save and stop."""
        self.meter.count(steps)
        self.announce(phase)
        self.meter.checkpoint(lambda: self.folder.save(self.state, tensors()))
