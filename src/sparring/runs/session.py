"""What the stages of a run share while it trains: its state, its budget, saving, and news of progress."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sparring.core.protocol import Game
from sparring.models.network import Network
from sparring.play.table import Player
from sparring.runs.awake import awake_seconds
from sparring.runs.blueprint import untrained
from sparring.runs.checkpoints import Tensors
from sparring.runs.curves import Curves
from sparring.runs.run_folder import RunFolder, RunState
from sparring.runs.stopping import SECONDS_BETWEEN_SAVES, StopRequests
from sparring.runtime.workers import Workers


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


class Session:
    def __init__(
        self,
        game: Game,
        folder: RunFolder,
        state: RunState,
        workers: Workers,
        opponents: Sequence[Player],
        on_progress: Callable[[Progress], None] | None,
    ) -> None:
        self.game, self.folder, self.state, self.workers, self.recipe = game, folder, state, workers, state.recipe
        self.random = np.random.default_rng([self.recipe.seed, state.steps])
        self.opponents = opponents  # The recipe's, which are only measured against.
        self.saved = folder.load_tensors(state)
        self._curves, self._on_progress = Curves(folder.tensorboard, state.steps + 1), on_progress
        self._stops = StopRequests()
        self._saved_at, self._started = state.seconds, (state.seconds, state.steps)
        self._ticked = 0.0

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Start the clock, and put off Ctrl-C and termination until the run can next be saved."""
        self._ticked = awake_seconds()
        with self._stops.deferred():
            yield

    @contextlib.contextmanager
    def interruptible(self, phase: str) -> Iterator[None]:
        """For work outside the budget, on a run that has just been saved: a request to stop takes effect at once."""
        self.announce(phase)
        with self._stops.immediate():
            yield

    @property
    def budget(self) -> float:
        """In steps if the recipe gives them, else in seconds."""
        return self.recipe.budget.steps or 60 * self.recipe.budget.minutes

    @property
    def spent(self) -> float:
        return self.state.steps if self.recipe.budget.steps else self.state.seconds

    def new_network(self) -> Network:
        return untrained(self.game, self.state.architecture, self.recipe, bfloat16=self.workers.bfloat16)

    def log(self, group: str, figures: Mapping[str, float]) -> None:
        self._curves.add({f"{group}/{name}": float(figure) for name, figure in figures.items()}, self.state.steps)

    def announce(self, phase: str) -> None:
        state = self.state
        if self._on_progress:
            speed = (state.steps - self._started[1]) / max(state.seconds - self._started[0], 1e-9)
            left = max(0.0, self.budget - self.spent) / (max(speed, 1.0) if self.recipe.budget.steps else 1)
            players = len(state.league.members) if state.league else 0
            done = min(1.0, self.spent / self.budget)
            latest = state.history[-1] if state.history else None
            scores = {name: score.score for name, score in latest.scores.items()} if latest else {}
            exact = latest.exploitability if latest else None
            self._on_progress(Progress(phase, done, left, state.steps, speed, players, scores, exact))

    def advance(self, phase: str, steps: int, tensors: Callable[[], Tensors]) -> None:
        """Count a piece of work, at a point where the run could be saved. If asked to stop, save and stop."""
        state, now = self.state, awake_seconds()
        state.seconds += now - self._ticked
        state.steps += steps
        self._ticked = now
        self.announce(phase)
        stopping = self._stops.pending
        if stopping or state.seconds - self._saved_at >= SECONDS_BETWEEN_SAVES:
            self.save(tensors())
        if stopping:
            raise KeyboardInterrupt

    def save(self, tensors: Tensors | None) -> None:
        self.folder.save(self.state, tensors)
        self._saved_at = self.state.seconds
