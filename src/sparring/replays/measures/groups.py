"""Sum audited players' rows by player, league or race."""

import collections
from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]
GROUPINGS = ("player", "league", "race")
_MEANS = ("apm", "effective_apm")
_PEAKS = ("peak_apm", "combat_peak_apm")
GROUP_COLUMNS = ("group", "account", "games", "wins", "losses", "minutes", *_MEANS, *_PEAKS, "machine_like_games")


def group_of(player: Row, grouping: str) -> tuple[str | None, str | None]:
    """What makes players one group, and its name. An account is one player under any name."""
    if grouping == "player":
        return player["account"] or player["name"], player["name"]
    return player[grouping], player[grouping]


def sum_groups(players: Iterable[Row], grouping: str) -> list[Row]:
    """Means are weighted by time played, and peaks are the highest. The largest groups come first."""
    groups: dict[str | None, Row] = {}
    sums: dict[str | None, collections.Counter] = collections.defaultdict(collections.Counter)
    for player in players:
        if player["computer"]:
            continue
        key, name = group_of(player, grouping)
        group = groups.setdefault(key, dict.fromkeys(GROUP_COLUMNS))
        group["group"], group["account"] = name, player["account"] if grouping == "player" else None
        counts = {"games": 1, "wins": player["result"] == "win", "losses": player["result"] == "loss"}
        counts |= {"minutes": player["minutes"], "machine_like_games": player["machine_like"] is True}
        group |= {column: (group[column] or 0) + count for column, count in counts.items()}
        for measure in _MEANS:
            if player[measure] is not None:
                sums[key].update(
                    {measure: player[measure] * player["minutes"], (measure, "minutes"): player["minutes"]}
                )
                group[measure] = round(sums[key][measure] / sums[key][measure, "minutes"])
        group |= {peak: max(group[peak] or 0, player[peak]) for peak in _PEAKS if player[peak] is not None}
    rows = [group | {"minutes": round(group["minutes"], 1)} for group in groups.values()]
    return sorted(rows, key=lambda row: (-row["games"], row["group"] or ""))
