"""The `game` table of a recipe: what a PettingZoo game does not say about itself. Agents carry it with them."""

from typing import Annotated

from pydantic import Field

from sparring.core.settings import Positive, Settings

FIRST_BINS = 7  # The default in version 0.1.0, which stored it for every game.


class GameSettings(Settings):
    teams: Annotated[list[list[str]], Field(min_length=2, max_length=2)] | None = None
    step_seconds: Positive = 1.0
    max_steps: Annotated[int, Field(ge=1)] | None = None
    events: list[str] = Field(default=[], max_length=256)
    bins: Annotated[int, Field(ge=2, le=256)] | None = None
    payoff: str | None = None
    payoff_range: Positive | None = None
    workers: Annotated[int, Field(ge=0, le=256)] | None = None
