"""The numbers behind each kind of unit, in versions 1 and 2 of microRTS's unit table."""

from typing import Any

import numpy as np

from sparring.core.jit import inlined

RESOURCE, BASE, BARRACKS, WORKER, LIGHT, HEAVY, RANGED = range(7)
TYPE_NAMES = ("Resource", "Base", "Barracks", "Worker", "Light", "Heavy", "Ranged")
NOBODY = -1

_FIELDS = ("cost", "hp", "damage", "range", "sight", "maker", "build_time", "move_time", "attack_time", "harvest_time")
# A time that a type never uses is 10. It matters: an illegal order becomes a wait as long as the order would be.
_VERSION_1 = [
    (1, 1, 0, 0, 0, NOBODY, 10, 10, 10, 10),
    (10, 10, 0, 0, 5, WORKER, 250, 10, 10, 10),
    (5, 4, 0, 0, 3, WORKER, 200, 10, 10, 10),
    (1, 1, 1, 1, 3, BASE, 50, 10, 5, 20),
    (2, 4, 2, 1, 2, BARRACKS, 80, 8, 5, 10),
    (2, 4, 4, 1, 2, BARRACKS, 120, 12, 5, 10),
    (2, 1, 1, 3, 3, BARRACKS, 100, 10, 5, 10),
]
TABLES = np.array([_VERSION_1, _VERSION_1], dtype=[(field, np.int32) for field in _FIELDS])
TABLES["build_time"][1, [BASE, BARRACKS]] = 200, 100
TABLES["cost"][1, HEAVY], TABLES["hp"][1, HEAVY], TABLES["move_time"][1, HEAVY] = 3, 8, 10


@inlined
def stats(table: int, unit_type: int) -> Any:
    return TABLES[table - 1, unit_type]


@inlined
def is_mobile(unit_type: int) -> bool:
    return unit_type >= WORKER
