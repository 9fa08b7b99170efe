"""The memory of a batch of matches, laid out for kernels.

Each side has its own x, which runs from its own base to the other's. An enemy at x in its frame is at -x in ours. So
the rules are written once, and cannot treat the sides differently. A side's units are its heroes, its ancient, its
towers lane by lane, then its creeps. A unit with no health is dead, or its slot is free.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sparring.core.jit import expanded, inlined
from sparring.core.limits import MOST_CAPS, MOST_REACTION_SECONDS
from sparring.games.moba import tables as t

NONE = -1
VACANT, STARTED, RUNNING = range(3)
IDLE, WALK, STRIKE, DENY, CAST = range(5)  # Orders.
EVENTS = (
    *("last_hit", "deny", "kill", "death", "hero_damage", "damage_taken", "building_damage", "tower"),
    *("experience", "gold", "item", "relic", "ability", "order", "out_of_lane", "early_blow"),
)
LAST_HIT, DENIED, KILL, DEATH, HERO_DAMAGE, DAMAGE_TAKEN, BUILDING_DAMAGE, TOWER_FELLED = range(8)
EXPERIENCE, GOLD, ITEM_BOUGHT, RELIC_BOUGHT, ABILITY_USED, ORDER_GIVEN, OUT_OF_LANE, EARLY_BLOW = range(8, len(EVENTS))

# What a hero can aim at, nearest or weakest first: see `choices`.
FOES, PREY, STRAGGLERS = t.MOST_HEROES, 3, 2
MOST_DECISIONS = t.LAST_TICK // t.TICKS_PER_DECISION
_TICKS_IN_FLIGHT = round(MOST_REACTION_SECONDS / t.SECONDS_PER_TICK) + 1


def _integers(names: str) -> list[Any]:
    return [(name, np.int32) for name in names.split()]


UNIT = np.dtype(
    _integers("x y health most_health kind damage lane offset serial")
    + _integers("speed strikes_at stunned_until slowed_until")
    + _integers("is_seen is_open is_escorted target")  # Set by `update_sight`. `target` is never a hero's.
    + _integers("next_x next_y harm healing blow blow_by")  # This tick's, until all have acted.
    + _integers("hurt")  # Damage of late, fading.
)
ORDER = np.dtype(_integers("kind target serial ability x y"))
HERO = np.dtype(
    _integers("mana level experience gold wish respawns_at hasty_until veiled_until provokes_until")
    + _integers("is_retreating orders_given")
    + _integers("nearest_creep building")
    + [("foes", np.int32, (FOES,)), ("prey", np.int32, (PREY,)), ("stragglers", np.int32, (STRAGGLERS,))]
    + [("ready_at", np.int32, (t.ABILITIES_EACH,)), ("items", np.int32, (len(t.ITEMS),))]
)
HEAD = np.dtype(
    [("random", np.uint64, (2,)), ("fingerprint", np.uint64)]
    + _integers("status time cutoff heroes lanes towers ancient first_creep width serials")
    + [(name, np.int32, (2,)) for name in ("used", "is_scripted", "delay", "caps")]
    + [("lane_y", np.int32, (t.MOST_LANES,)), ("tower_x", np.int32, (2,))]
    # By side and lane, in that side's frame: its foremost creep or building, and the nearest enemy creep that it sees.
    + [(name, np.int32, (2, t.MOST_LANES)) for name in ("front", "threat", "own_creeps", "seen_creeps")]
    + [(name, np.int32, (2, MOST_CAPS)) for name in ("cap_ticks", "cap_most")],
    align=True,
)


class Arena(NamedTuple):
    """The first axis is the place, and the second the side."""

    heads: np.ndarray
    units: np.ndarray
    heroes: np.ndarray
    orders: np.ndarray  # For each hero the one in force, then those in flight, by the tick at which they land.
    order_ticks: np.ndarray  # When each of a hero's orders was given.
    tallies: np.ndarray


class Match(NamedTuple):
    head: Any
    units: np.ndarray
    heroes: np.ndarray
    orders: np.ndarray
    order_ticks: np.ndarray
    tally: np.ndarray


def new_arena(size: t.Size, places: int, cutoff: int = t.LAST_TICK) -> Arena:
    lanes, towers = len(size.lanes), len(size.towers)
    first_creep = size.heroes + 1 + lanes * towers
    heads, each = np.zeros(places, HEAD), (places, 2, size.heroes)
    heads["heroes"], heads["lanes"], heads["towers"], heads["ancient"] = size.heroes, lanes, towers, size.ancient
    heads["first_creep"], heads["width"], heads["cutoff"] = first_creep, max(size.lanes) + t.VERGE, cutoff
    heads["lane_y"][:, :lanes], heads["tower_x"][:, :towers] = size.lanes, size.towers
    return Arena(
        heads=heads,
        units=np.zeros((places, 2, first_creep + lanes * t.CREEPS_A_LANE), UNIT),
        heroes=np.zeros(each, HERO),
        orders=np.zeros((*each, 1 + _TICKS_IN_FLIGHT), ORDER),
        order_ticks=np.zeros((*each, MOST_DECISIONS), np.int16),
        tallies=np.zeros((*each, len(EVENTS)), np.float32),
    )


@expanded
def match_at(arena: Arena, place: int) -> Match:
    return Match(
        arena.heads[place],
        arena.units[place],
        arena.heroes[place],
        arena.orders[place],
        arena.order_ticks[place],
        arena.tallies[place],
    )


@inlined
def to_enemy(unit: Any, enemy: Any) -> int:
    """The square of the distance, as is the next."""
    dx, dy = unit.x + enemy.x, unit.y - enemy.y
    return dx * dx + dy * dy


@inlined
def to_ally(unit: Any, ally: Any) -> int:
    dx, dy = unit.x - ally.x, unit.y - ally.y
    return dx * dx + dy * dy


@inlined
def squared(length: int) -> int:
    return length * length


@inlined
def lane_y(head: Any, lane: int, x: int) -> int:
    return round(head.lane_y[lane] * min(max((head.ancient - abs(x)) / t.BEND, 0.0), 1.0))


@inlined
def tower_index(head: Any, lane: int, rank: int) -> int:
    return head.heroes + 1 + lane * head.towers + rank


@inlined
def fountain_x(head: Any) -> int:
    return -head.ancient - t.FOUNTAIN_BEHIND


@inlined
def is_at_fountain(head: Any, unit: Any) -> bool:
    return squared(unit.x - fountain_x(head)) + squared(unit.y) <= squared(t.FOUNTAIN_RADIUS)


@inlined
def step_towards(unit: Any, x: int, y: int) -> None:
    dx, dy = x - unit.x, y - unit.y
    share = min(1.0, unit.speed / max(math.sqrt(dx * dx + dy * dy), 1.0))
    unit.next_x, unit.next_y = unit.x + round(dx * share), unit.y + round(dy * share)


@inlined
def random_below(head: Any, side: int, bound: int) -> int:
    """Knuth's 64-bit congruential generator. Each side has its own, so its luck tells nothing of the other's doings."""
    head.random[side] = head.random[side] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64((head.random[side] >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32)))
