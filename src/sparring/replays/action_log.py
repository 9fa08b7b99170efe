"""What each player of a real-time game did and when. Replays and recordings become this, and the audit reads only it.

Times are in ticks of the game's clock and places in map cells. A place that is not known is NaN.
"""

from dataclasses import dataclass

import numpy as np

# What the hands did. A repeat gives the last order again. Upkeep is the game's own change to a control group.
GESTURES = ("order", "repeat", "select", "recall group", "set group", "upkeep", "camera")
ORDER, REPEAT, SELECT, RECALL_GROUP, SET_GROUP, UPKEEP, MOVE_CAMERA = range(len(GESTURES))
# What it was for. An order is "other" where the file does not say which units got it. Readers leave the last two to
# the audit, which judges them alike for every game.
KINDS = ("army", "economy", "production", "other order", "selection", "camera", "held key", "spam")
ARMY, ECONOMY, PRODUCTION, OTHER_ORDER, SELECTION, CAMERA, HELD_KEY, SPAM = range(len(KINDS))
TARGETS = ("", "point", "friend", "enemy", "neutral")
NO_TARGET, POINT, FRIEND, ENEMY, NEUTRAL = range(len(TARGETS))
QUEUED, BY_MINIMAP, FOLLOWING, BY_API = 1, 2, 4, 8
NO_ABILITY = -1
MOST_ACTIONS = 20_000_000

ACTION = np.dtype(
    [
        ("tick", np.int32),
        ("ability", np.int32),  # The game's own number.
        ("units", np.uint32),  # Equal for equal sets of units: those ordered, or selected after the action.
        ("x", np.float32),
        ("y", np.float32),
        ("unit_count", np.uint16),
        ("player", np.uint8),  # A place in `ActionLog.players`.
        ("gesture", np.uint8),
        ("kind", np.uint8),
        ("target", np.uint8),
        ("weight", np.uint8),  # In the game's own APM.
        ("flags", np.uint8),
    ]
)
# A unit that an opponent killed.
DEATH = np.dtype([("tick", np.int32), ("x", np.float32), ("y", np.float32), ("owner", np.int16), ("killer", np.int16)])


@dataclass(frozen=True)
class Clock:
    ticks_per_game_second: int
    speed: float  # Game seconds in a real second.

    @property
    def ticks_per_second(self) -> float:
        return self.ticks_per_game_second * self.speed

    def ticks(self, seconds: float) -> int:
        return round(seconds * self.ticks_per_second)


@dataclass(frozen=True, kw_only=True)
class Participant:
    name: str | None
    last_tick: int  # When they left, or the game ended. Their actions come before it.
    team: int
    is_computer: bool = False  # The game's built-in opponent, which leaves no actions.
    partner: int | None = None  # The place of the player whose units they share.
    account: str | None = None
    race: str | None = None
    result: str | None = None
    mmr: int | None = None
    league: str | None = None


@dataclass(frozen=True, kw_only=True)
class ActionLog:
    game: str
    players: tuple[Participant, ...]
    actions: np.ndarray  # Of ACTION, in order of time.
    deaths: np.ndarray | None  # Of DEATH, in order of time; None if the file does not tell.
    clock: Clock
    screen: tuple[float, float]  # The width and height in cells of what a player sees at once.
    has_mouse: bool  # Whether selections, control groups and the camera are part of the record.
    marks_api: bool  # Whether an order sent through the game's API would say so.
    match_key: str  # Equal in copies of one match, and seldom otherwise.
    map: str | None = None
    date: str | None = None
    version: str | None = None
