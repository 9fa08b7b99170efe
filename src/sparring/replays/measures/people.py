"""How people play StarCraft II: the aggregates in `people.json`, which `benchmarks/replays/study.py` remakes."""

import bisect
import functools
import json
from pathlib import Path
from typing import Any

PEOPLE_FILE = Path(__file__).with_name("people.json")
PROS = "pros"
COMPARED = ("apm", "effective_apm", "peak_apm", "combat_peak_apm", "screens_per_minute")


@functools.cache
def people() -> dict[str, Any]:
    return json.loads(PEOPLE_FILE.read_bytes())


def percentile(value: float, quantiles: list[float]) -> int:
    """`quantiles` are evenly spaced from the least to the most."""
    below, above = bisect.bisect_left(quantiles, value), bisect.bisect_right(quantiles, value)
    if above == 0 or below == len(quantiles):
        return 100 * bool(above)
    if below < above:
        place = (below + above - 1) / 2
    else:
        place = below - 1 + (value - quantiles[below - 1]) / (quantiles[below] - quantiles[below - 1])
    return round(100 * place / (len(quantiles) - 1))


def percentiles(player: dict[str, Any], group: str | None, measures: list[str]) -> dict[str, int] | None:
    """None for a group of which too few players were seen."""
    known = people()["groups"].get(group, {})
    found = {m: percentile(player[m], known[m]) for m in measures if m in known and player[m] is not None}
    return found or None
