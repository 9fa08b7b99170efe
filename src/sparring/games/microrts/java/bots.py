"""The Java bots, under the names that Gym-microRTS gives them."""

from collections.abc import Sequence
from typing import Any

from sparring.core.errors import SparringError
from sparring.games.microrts.java.runtime import java_class

PREFIX = "java:"
_CLASSES = {
    "passiveAI": "ai.PassiveAI",
    "randomAI": "ai.RandomBiasedSingleUnitAI",
    "randomBiasedAI": "ai.RandomBiasedAI",
    "workerRushAI": "ai.abstraction.WorkerRush",
    "lightRushAI": "ai.abstraction.LightRush",
    "heavyRushAI": "ai.abstraction.HeavyRush",
    "rangedRushAI": "ai.abstraction.RangedRush",
    "economyRushAI": "ai.abstraction.EconomyRush",
    "workerDefenseAI": "ai.abstraction.WorkerDefense",
    "POWorkerRush": "ai.abstraction.partialobservability.POWorkerRush",
    "POLightRush": "ai.abstraction.partialobservability.POLightRush",
    "POHeavyRush": "ai.abstraction.partialobservability.POHeavyRush",
    "PORangedRush": "ai.abstraction.partialobservability.PORangedRush",
    "coacAI": "ai.coac.CoacAI",
    "mayari": "mayariBot.mayari",
    "naiveMCTSAI": "ai.mcts.naivemcts.NaiveMCTS",
    "droplet": "GNS.Droplet",
    "tiamat": "ai.competition.tiamat.Tiamat",
    "izanagi": "ai.competition.IzanagiBot.Izanagi",
    "mixedBot": "ai.JZ.MixedBot",
    "guidedRojoA3N": "ai.competition.GRojoA3N.GuidedRojoA3N",
}
_FAIL_UNDER_FOG = ("coacAI", "mayari")
_SEARCHERS = ("naiveMCTSAI", "droplet", "tiamat", "izanagi", "mixedBot", "guidedRojoA3N")


def most_at_once(players: Sequence[str]) -> int:
    """Search bots play one game at a time: with many trees alive, they would think mostly in the garbage collector."""
    return 1 if any(player.removeprefix(PREFIX) in _SEARCHERS for player in players) else 32


def check_bot(player: str, *, fog: bool) -> None:
    name = player.removeprefix(PREFIX)
    if name not in _CLASSES:
        raise SparringError(f"Unknown player {player!r}. The Java bots are: {', '.join(_CLASSES)}.")
    if fog and name in _FAIL_UNDER_FOG:
        raise SparringError(f"{player} cannot play under fog. Try java:POWorkerRush or java:POLightRush.")
    java_class(_CLASSES[name])


def new_bot(player: str, unit_table: Any) -> Any:
    try:
        return java_class(_CLASSES[player.removeprefix(PREFIX)])(unit_table)
    except java_class("java.lang.Throwable") as error:
        raise SparringError(f"{player} failed to start: {error}") from error
