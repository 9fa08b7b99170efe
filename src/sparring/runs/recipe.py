"""A recipe: every setting of a run. docs/recipes.md explains each one."""

from typing import Annotated

from pydantic import Field

from sparring.core.game_settings import GameSettings
from sparring.core.settings import Positive, Settings
from sparring.league.settings import LeagueSettings
from sparring.learning.settings import Training
from sparring.runtime.settings import Compute


class Budget(Settings):
    minutes: Positive = 5.0
    steps: Annotated[int, Field(ge=1)] | None = None  # When set, it takes the place of minutes.


class Measure(Settings):
    opponents: list[str] = Field(default=[], max_length=32)
    share: float = Field(default=0.04, ge=0, le=1)


class Recipe(Training):
    game: GameSettings = GameSettings()
    budget: Budget = Budget()
    compute: Compute = Compute()
    league: LeagueSettings = LeagueSettings()
    measure: Measure = Measure()
