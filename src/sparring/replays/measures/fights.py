"""Find fights. Replays record deaths and not damage, so a fight is a cluster of deaths in time and place."""

from dataclasses import dataclass

import numpy as np

from sparring.core.jit import kernel
from sparring.replays.action_log import Clock

# The place is the first death's. `players` has a bit for each who lost or killed a unit.
FIGHT = np.dtype(
    [(name, np.int64) for name in ("start", "end", "first_death", "last_death", "deaths", "players")]
    + [(name, np.float32) for name in ("x", "y", "last_x", "last_y")]
)
_MOST_AT_ONCE = 256


@dataclass(frozen=True)
class FightRule:
    deaths: int = 3  # The fewest.
    gap_seconds: float = 5.0  # The longest from one death to the next.
    reach_cells: float = 20.0  # The farthest from one death to the next.
    margin_seconds: float = 2.5  # Before the first death and after the last.


def find_fights(deaths: np.ndarray, clock: Clock, rule: FightRule) -> np.ndarray:
    """In order of their starts."""
    clusters, live = np.zeros(len(deaths), FIGHT), np.empty(_MOST_AT_ONCE, np.int64)
    clusters = clusters[: _cluster(deaths, clock.ticks(rule.gap_seconds), rule.reach_cells, clusters, live)]
    fights = clusters.compress(clusters["deaths"] >= rule.deaths)
    margin = clock.ticks(rule.margin_seconds)
    fights["start"], fights["end"] = (fights["first_death"] - margin).clip(0), fights["last_death"] + margin + 1
    return fights


def fights_of(fights: np.ndarray, player: int) -> np.ndarray:
    return fights.compress(fights["players"] >> player & 1)


def is_in_fight(ticks: np.ndarray, fights: np.ndarray) -> np.ndarray:
    return fights["start"].searchsorted(ticks, "right") > np.sort(fights["end"]).searchsorted(ticks, "right")


@kernel
def _cluster(deaths: np.ndarray, gap: int, reach: float, clusters: np.ndarray, live: np.ndarray) -> int:
    """Each death joins the live cluster whose last death is nearest, if that is within reach."""
    count = alive = 0
    for death in deaths:
        kept, chosen, nearest = 0, -1, np.inf
        for index in live[:alive]:
            cluster = clusters[index]
            if death.tick - cluster.last_death <= gap:
                live[kept] = index
                kept += 1
                distance = np.hypot(death.x - cluster.last_x, death.y - cluster.last_y)
                if distance < nearest:
                    chosen, nearest = index, distance
        alive = kept
        if chosen < 0 or (nearest > reach and alive < len(live)):
            chosen = live[alive] = count
            count, alive = count + 1, alive + 1
            clusters[chosen].first_death, clusters[chosen].x, clusters[chosen].y = death.tick, death.x, death.y
        cluster = clusters[chosen]
        cluster.last_death, cluster.last_x, cluster.last_y = death.tick, death.x, death.y
        cluster.deaths += 1
        cluster.players |= 1 << death.owner | 1 << death.killer
    return count
