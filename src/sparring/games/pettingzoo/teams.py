"""Divide a game's players between two sides."""

import fnmatch
import re
from collections.abc import Sequence

from sparring.core.errors import SparringError

_ADVICE = """Name the sides in the recipe, such as --set 'game.teams=[["red_*"], ["blue_*"]]'"""


def sides_of(players: Sequence[str], teams: list[list[str]] | None) -> tuple[int, ...]:
    """Without `teams`, two players oppose each other, and more are grouped by their names less any number."""
    listed = ", ".join(players[:8]) + ", ..." * (len(players) > 8)
    if len(players) < 2:
        raise SparringError(f"it has no two sides: its only players are [{listed}]")
    if teams is None:
        stems = [re.sub(r"[\W_]*\d+$", "", player) for player in players] if len(players) > 2 else list(players)
        if len(set(stems)) != 2:
            raise SparringError(f"the names of its players ({listed}) do not show two teams. {_ADVICE}")
        return tuple(int(stem != stems[0]) for stem in stems)
    for pattern in (*teams[0], *teams[1]):
        if not any(_fits(player, pattern) for player in players):
            raise SparringError(f"game.teams names {pattern!r}, but its players are {listed}")
    sides = []
    for player in players:
        found = [side for side, team in enumerate(teams) if any(_fits(player, pattern) for pattern in team)]
        if len(found) != 1:
            raise SparringError(f"game.teams puts {player} on {'both sides' if found else 'neither side'}")
        sides += found
    if len(set(sides)) != 2:
        raise SparringError("game.teams leaves one side empty")
    return tuple(sides)


def _fits(player: str, pattern: str) -> bool:
    return player == pattern or fnmatch.fnmatchcase(player, pattern)
