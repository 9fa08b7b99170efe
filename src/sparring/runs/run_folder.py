"""A league's run on disk: its state, and where its agents are."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, field_validator, model_validator

from sparring.agents.architecture import Architecture
from sparring.agents.files import CARD_FILE
from sparring.core.errors import SparringError
from sparring.core.limits import Limits
from sparring.league.roster import League
from sparring.league.selection import best_snapshot
from sparring.measure.scores import Matching, Score
from sparring.runs.checkpoints import Checkpointed, CheckpointFolder
from sparring.runs.recipe import Recipe

START = "start"
_ONLY_IN_ALPHASTAR = ("network.scatter", "learner.upgo_weight", "reward.exploiter_bonus")


class Evaluation(BaseModel):
    """How a main agent's snapshot did against fixed opponents."""

    name: str
    steps: int
    seconds: float
    scores: dict[str, Score]
    exploitability: float | None  # Exact, in the game's own units.

    @property
    def beats_random(self) -> bool:
        return "random" in self.scores and self.scores["random"].interval[0] > 0.5


class AgentSelection(BaseModel):
    passed_over: str | None = None  # The snapshot that `league.choose` preferred, if another measured better.
    against_start: Score | None = None  # The agent's score against the first snapshot.


class RunState(Checkpointed):
    format: Literal["sparring run"] = "sparring run"
    version: Literal[2] = 2
    game: str
    variant: str
    payoff_range: float
    recipe: Recipe
    architecture: Architecture
    limits: Limits | None = None
    demos: list[str] | None  # None for the game's own.
    start: str | None = None  # What the user called the agent that is fine-tuned. A copy is among the agents.
    recipe_keys: list[str] = []  # Those that --recipe set, and --set did not.
    recipe_name: str | None = None  # Of that recipe, if it is a built-in one.
    games: int = 0  # Played in the league's rollouts, as are these seconds.
    game_seconds: float = 0.0
    imitated_games: int = 0
    imitated_batches: int = 0
    styles: list[str] = []
    matching: dict[str, Matching] = {}
    strategies: list[tuple[list[int], int]] = []  # Each z of the demos, and how often it was played.
    history: list[Evaluation] = []
    final: Evaluation | None = None  # Of the run's agent, when training last ended.
    league: League | None = None  # None until imitation is over.
    league_began: float = 0.0  # In the unit of the budget.
    finished_at: int | None = None  # The steps at which the run's agent was last chosen.
    choice: AgentSelection | None = None  # How the run's agent was checked, when training last ended.

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, fields: Any) -> Any:
        """It did not name its recipe. Only `alphastar` has changed since, and only that set these keys."""
        if not (isinstance(fields, dict) and fields.get("version") == 1):
            return fields
        keys = fields.get("recipe_keys")
        is_alphastar = isinstance(keys, list) and sum(key in keys for key in _ONLY_IN_ALPHASTAR) > 1
        return fields | {"version": 2, "recipe_name": "alphastar" if is_alphastar else None}

    @field_validator("league")
    @classmethod
    def _has_begun(cls, league: League | None) -> League | None:
        if league:
            league.check()
        return league


class RunFolder(CheckpointFolder[RunState]):
    def __init__(self, path: Path) -> None:
        super().__init__(path, RunState)
        self.tensorboard, self.report = path / "tensorboard", path / "report.html"
        self.hashes = path / "observation.safetensors"

    def exists(self) -> bool:
        """An agent's folder may hold the run.json of its own training."""
        return super().exists() and not (self.path / CARD_FILE).exists()

    def _agents_of(self, state: RunState) -> set[str]:
        return {member.name for member in state.league.frozen()} if state.league else set()

    def _own_files(self) -> list[Path]:
        return [*super()._own_files(), self.tensorboard, self.report, self.path / "agents", self.hashes]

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
