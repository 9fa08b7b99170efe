"""The numbers of the rules. Lengths are in hundredths of a pace, and times in ticks."""

from typing import NamedTuple

import numpy as np

SECONDS_PER_TICK = 0.25
SECOND, MINUTE = 4, 240
TICKS_PER_DECISION = 2
LAST_TICK = 10 * MINUTE


class Size(NamedTuple):
    heroes: int  # On each side, as are the towers of a lane.
    lanes: tuple[int, ...]  # The y of each at mid-map.
    towers: tuple[int, ...]  # How far from mid-map each stands, outermost first.
    ancient: int  # Likewise.


SIZES = {
    "1v1": Size(1, (0,), (1100,), 2200),
    "3v3": Size(3, (-900, 900), (1200,), 2600),
    "5v5": Size(5, (-1600, 0, 1600), (1100, 2200), 3600),
}
MOST_HEROES, MOST_LANES = 5, 3
BEND = 1200  # Lanes meet at the ancients, and bend over this length.
VERGE = 700  # Open ground beyond the outer lanes.
LANING_TICKS = 3 * MINUTE  # Until then, a hero's seconds beyond the verge of its own lane are counted.
FOUNTAIN_BEHIND, FOUNTAIN_RADIUS = 800, 300


def _table(columns: str, rows: dict[str, tuple[int, ...]]) -> tuple[tuple[str, ...], np.ndarray]:
    return tuple(rows), np.array(list(rows.values()), [(name, np.int32) for name in columns.split()])


KIND_NAMES, KINDS = _table(
    "health damage reach speed sight mana health_a_level damage_a_level",
    {
        "knight": (720, 52, 150, 80, 900, 160, 80, 5),
        "archer": (480, 50, 550, 78, 900, 160, 50, 6),
        "mage": (480, 46, 480, 76, 900, 280, 50, 4),
        "priest": (560, 46, 450, 76, 900, 260, 60, 4),
        "rogue": (560, 60, 150, 90, 900, 180, 60, 7),
        "soldier": (300, 20, 150, 65, 600, 0, 0, 0),
        "slinger": (200, 26, 420, 65, 600, 0, 0, 0),
        "tower": (1600, 100, 600, 0, 900, 0, 0, 0),
        "ancient": (2400, 100, 600, 0, 900, 0, 0, 0),
    },
)
KNIGHT, ARCHER, MAGE, PRIEST, ROGUE, SOLDIER, SLINGER, TOWER, ANCIENT = range(len(KINDS))
HERO_KINDS = SOLDIER

# Each hero has two, in the order of the heroes. With no reach an ability is not aimed, and spreads from its caster.
ABILITY_NAMES, ABILITIES = _table(
    "level mana cooldown reach radius damage healing stun slow leap haste veil",
    {
        "bash": (1, 60, 36, 250, 0, 70, 0, 6, 0, 0, 0, 0),
        "quake": (4, 100, 160, 0, 450, 170, 0, 0, 12, 0, 0, 0),
        "snare": (1, 50, 32, 650, 0, 70, 0, 0, 10, 0, 0, 0),
        "frenzy": (4, 90, 160, 0, 0, 0, 0, 0, 0, 0, 24, 0),
        "fireball": (1, 80, 32, 600, 220, 90, 0, 0, 0, 0, 0, 0),
        "lightning": (4, 140, 160, 650, 0, 230, 0, 2, 0, 0, 0, 0),
        "mend": (1, 70, 36, 0, 600, 0, 80, 0, 0, 0, 0, 0),
        "judgement": (4, 120, 160, 0, 500, 110, 110, 4, 0, 0, 0, 0),
        "leap": (1, 60, 40, 600, 0, 80, 0, 0, 4, 1, 0, 0),
        "vanish": (4, 80, 160, 0, 0, 0, 100, 0, 0, 0, 0, 20),
    },
)
ABILITIES_EACH = 2
POWER_A_LEVEL = 10  # Per cent more damage and healing from abilities.

ITEM_NAMES, ITEMS = _table(
    "cost damage health speed regeneration most",
    {
        "blade": (200, 10, 0, 0, 0, 6),
        "plate": (200, 0, 120, 0, 0, 6),
        "boots": (200, 0, 0, 16, 0, 1),
        "charm": (150, 0, 0, 0, 1, 2),
        "relic": (900, 60, 480, 0, 0, 2),
    },
)
BLADE, PLATE, BOOTS, CHARM, RELIC = range(len(ITEMS))
ITEM_SLOTS = 8

STRIKE_TICKS, HASTY_STRIKE_TICKS = 4, 2
DAMAGE_SPREAD = 10  # A blow does up to this many per cent more or less.
CREEP_NOTICE = 520
PROVOKING_TICKS = 8  # For this long after hurting a hero, a hero draws the buildings' fire.
ESCORT = 800  # With no enemy creep this near, a building takes a part of the damage.
UNESCORTED_PART = 4
CRUMBLING_FROM = 2 * MINUTE  # Then a building takes 1 + (minutes since)^2 / 2 times the damage.

WAVE_TICKS, WAVE = 20 * SECOND, (SOLDIER, SOLDIER, SOLDIER, SLINGER)
CREEPS_A_LANE = 24
GROWTH_A_MINUTE, GROWTH_IN_AN_OPEN_LANE = 12, 60  # Per cent more health and damage for new creeps.

FIRST_GOLD, GOLD_A_SECOND = 200, 2
CREEP_GOLD, HERO_GOLD, TOWER_GOLD = 40, 150, 100
CREEP_EXPERIENCE, HERO_EXPERIENCE, EXPERIENCE_RADIUS = 60, 180, 900
LEVELS = np.array([0, 180, 420, 720, 1080, 1500, 1980, 2520, 3120, 3780])  # The experience that each takes.
RESPAWN_TICKS, RESPAWN_A_LEVEL = 4 * SECOND, 3 * SECOND
HEALTH_A_SECOND, MANA_A_SECOND, CHARM_HEALTH, CHARM_MANA = 2, 2, 5, 2
FOUNTAIN_PART = 5  # It restores one part in so many of health and mana each second.
