"""The `game` table of a recipe: what an adapted game does not say about itself. Agents carry it with them."""

from typing import Annotated

from pydantic import Field

from sparring.core.settings import Positive, Settings

FIRST_BINS = 7  # The default in version 0.1.0, which stored it for every game.


class GameSettings(Settings):
    # Two lists of players' names or patterns, such as `[["adversary_*"], ["agent_0"]]`. By default they are grouped by
    # name.
    teams: Annotated[list[list[str]], Field(min_length=2, max_length=2)] | None = None
    # The game time of one step. Horizons and traces are in game seconds.
    step_seconds: Positive = 1.0
    # A game ends after this many steps, with the payoff so far.
    max_steps: Annotated[int, Field(ge=1)] | None = None
    # Keys of `info` to count. Each time that a player is given its info, the key's number is added.
    events: list[str] = Field(default=[], max_length=256)
    # Cuts each number of a Box action into this many levels, from its least to its greatest.
    bins: Annotated[int, Field(ge=2, le=256)] | None = None
    # The key of `info` that holds each player's result. By default `payoff`, if the game reports it.
    payoff: str | None = None
    # The lead that scores 1. By default it is measured in random play.
    payoff_range: Positive | None = None
    # Processes that step the game, apart from those that learn. 0 is none. By default a slow game gets one for each
    # core.
    workers: Annotated[int, Field(ge=0, le=256)] | None = None
