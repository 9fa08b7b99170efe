"""Everything that decides how a match of microRTS plays: the map, the unit table, fog and the time limit."""

from typing import Literal

from pydantic import BaseModel, Field

from sparring.games.microrts.maps import Map

SECONDS_PER_CYCLE = 0.1
OPENING_CYCLES = 20
MAX_CYCLES = 100_000


class Rules(BaseModel, frozen=True, extra="forbid"):
    map: Map
    table: Literal[1, 2] = 1
    fog: bool = False
    max_cycles: int = Field(ge=1, le=MAX_CYCLES)


def usual_time_limit(game_map: Map) -> int:
    """Cycles until a game is a draw, by the map's longer side, as in the microRTS competitions."""
    side = max(game_map.width, game_map.height)
    return next(
        (cycles for up_to, cycles in [(8, 3000), (16, 4000), (24, 5000), (32, 6000), (64, 8000)] if side <= up_to),
        12000,
    )
