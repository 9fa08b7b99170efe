"""A recipe: every setting of a run. docs/reference/recipe-keys.md lists each one."""

from typing import Annotated

from pydantic import Field

from sparring.core.game_settings import GameSettings
from sparring.core.settings import Positive, Settings
from sparring.league.settings import LeagueSettings
from sparring.learning.settings import Training
from sparring.runtime.settings import Compute


class Budget(Settings):
    # The run's total training time, up to a billion.
    minutes: Positive = 5.0
    # Decisions to learn from. When set, it takes the place of minutes.
    steps: Annotated[int, Field(ge=1)] | None = None


class Measure(Settings):
    # Players to follow progress against, beside `random` and the scripted ones. They are never trained against.
    opponents: list[str] = Field(default=[], max_length=32)
    # The closing games between frozen players cost about this share of the training.
    share: float = Field(default=0.04, ge=0, le=1)


class Recipe(Training):
    game: GameSettings = GameSettings()
    budget: Budget = Budget()
    compute: Compute = Compute()
    league: LeagueSettings = LeagueSettings()
    measure: Measure = Measure()
