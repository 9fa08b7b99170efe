"""A run on disk. The folder is whole at every instant: new files are written first, and `run.json` names them last."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import filelock
import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field
from safetensors import SafetensorError

from sparring.agents.architecture import Architecture
from sparring.errors import SparringError
from sparring.league.roster import League
from sparring.league.selection import best_snapshot
from sparring.measure.scores import Score
from sparring.records.files import PARTIAL_SUFFIX, parse_header, write_whole
from sparring.training.recipe import Recipe

_STATE_FILE, _LOCK_FILE = "run.json", "run.lock"
Tensors = dict[str, dict[str, np.ndarray]]  # For each thing in training, its optimiser's state.


class Matching(NamedTuple):
    """The share of held-out decisions that are the imitating network's likeliest."""

    accuracy: float
    interval: tuple[float, float]
    decisions: int


class Milestone(BaseModel):
    """How a main agent's snapshot did against fixed opponents."""

    name: str
    steps: int
    seconds: float
    scores: dict[str, Score]
    exploitability: float | None  # Exact, in the game's own units.


class RunState(BaseModel):
    format: Literal["sparring run"] = "sparring run"
    version: Literal[1] = 1
    game: str
    variant: str
    payoff_range: float
    recipe: Recipe
    architecture: Architecture
    demos: list[str] | None  # None for the game's own.
    seconds: float = 0.0
    steps: int = 0
    games: int = 0  # Played in the league's rollouts, as are these seconds.
    game_seconds: float = 0.0
    imitated_games: int = 0
    imitated_batches: int = 0
    styles: list[str] = []
    matching: dict[str, Matching] = {}
    strategies: list[tuple[list[int], int]] = []  # Each z of the demos, and how often it was played.
    history: list[Milestone] = []
    final: Milestone | None = None  # Of the run's agent, when training last ended.
    league: League | None = None  # None until imitation is over.
    league_began: float = 0.0  # In the unit of the budget.
    finished_at: int | None = None  # The steps at which the run's agent was last chosen.
    checkpoint: Annotated[int, Field(ge=0)] = 0  # 0 until there is one.


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.tensorboard, self.report = path / "tensorboard", path / "report.html"

    def exists(self) -> bool:
        return (self.path / _STATE_FILE).is_file()

    def read(self) -> RunState:
        return parse_header(RunState, (self.path / _STATE_FILE).read_bytes(), self.path / _STATE_FILE)

    def read_if_started(self) -> RunState | None:
        """The run's state, or None if the place is free for a new run. Anything else there is refused."""
        if self.exists():
            return self.read()
        leftovers = {_LOCK_FILE, _STATE_FILE + PARTIAL_SUFFIX, ".DS_Store"}
        if self.path.exists() and (not self.path.is_dir() or any(p.name not in leftovers for p in self.path.iterdir())):
            raise SparringError(f"{self.path} exists and is not a run. Choose a new or empty folder for --out.")
        return None

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.path / _LOCK_FILE).acquire(blocking=False)
        except filelock.Timeout as error:
            raise SparringError(f"Another process is training {self.path}.") from error
        with held:
            yield

    def agent_folder(self, name: str) -> Path:
        return self.path / "agents" / name

    def read_league(self) -> tuple[RunState, League]:
        if not self.exists():
            raise SparringError(f"{self.path} is not a run's folder.")
        state = self.read()
        if state.league is None:
            raise SparringError(f"The run {self.path} has no agent yet. Resume its training.")
        return state, state.league

    def best_agent_folder(self) -> Path:
        state, league = self.read_league()
        return self.agent_folder(best_snapshot(league, state.recipe.league).name)

    def _checkpoint_file(self, number: int) -> Path:
        return self.path / f"learners-{number}.safetensors"

    def save(self, state: RunState, tensors: Tensors | None = None) -> None:
        previous = state.checkpoint
        if tensors is not None:
            flat = {f"{owner}/{name}": array for owner, arrays in tensors.items() for name, array in arrays.items()}
            write_whole(self._checkpoint_file(previous + 1), safetensors.numpy.save(flat))
            state.checkpoint += 1
        write_whole(self.path / _STATE_FILE, state.model_dump_json().encode())
        if tensors is not None:
            self._checkpoint_file(previous).unlink(missing_ok=True)

    def load_tensors(self, state: RunState) -> Tensors:
        tensors: Tensors = {}
        if state.checkpoint:
            path = self._checkpoint_file(state.checkpoint)
            try:
                flat = safetensors.numpy.load(path.read_bytes())
            except SafetensorError as error:
                raise SparringError(f"{path} is damaged: {error}.") from error
            for key, array in flat.items():
                owner, _, name = key.partition("/")
                tensors.setdefault(owner, {})[name] = array
        return tensors
