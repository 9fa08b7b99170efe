"""Who played: the details list them, the lobby and the tracker give the ids that their events carry."""

import html
import re
import struct
from typing import Any, NamedTuple

from sparring.replays.starcraft.lobby import Lobby
from sparring.replays.starcraft.protocols import LAST_BUILD_WITHOUT_USERS

LEAGUES = ("bronze", "silver", "gold", "platinum", "diamond", "master", "grandmaster")
_NAME, _ACCOUNT, _RACE, _CONTROL, _TEAM, _OLD_TEAM, _RESULT, _SLOT = 0, 1, 2, 4, 5, 7, 8, 9
_REGION, _REALM, _ID = 0, 2, 4
_HUMAN, _COMPUTER = 2, 3
_RESULTS = {1: "win", 2: "loss", 3: "tie"}
_RACES = {"Prot": "Protoss", "Terr": "Terran", "Zerg": "Zerg"}
_RACE_ATTRIBUTE = struct.pack("<2I", 999, 3001)


class Seat(NamedTuple):
    sender: int | None  # What their game events carry. The computer sends none.
    player_id: int  # What the tracker and the metadata call them. Partners in Archon mode share one.
    team: int


def text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def has_won(player: dict) -> bool:
    return _RESULTS.get(player[_RESULT]) == "win"


def find_seats(listed: list[dict], lobby: Lobby | None, setups: list[tuple[int, int, int]], build: int) -> list[Seat]:
    slots = lobby.slots if lobby else []
    playing = [at for at, slot in enumerate(slots) if slot["m_control"] >= _HUMAN and not slot.get("m_observe")]
    by_number = {slots[at].get("m_workingSetSlotId"): at for at in playing}
    ids = {slot: player_id for player_id, _, slot in setups}
    seats = []
    for place, player in enumerate(listed):
        at = playing[place] if place < len(playing) else None
        if player.get(_SLOT) is not None:
            at = by_number.get(player[_SLOT], at)
        if build <= LAST_BUILD_WITHOUT_USERS:
            # These details have no usable control field, and a team only in two-team games.
            is_computer = slots[at]["m_control"] == _COMPUTER if at is not None else not player[_ACCOUNT].get(_ID)
            team = slots[at]["m_teamId"] if at is not None else player[_OLD_TEAM]
            seats.append(Seat(None if is_computer else place + 1, place + 1, team))
        elif at is not None:
            seats.append(Seat(slots[at].get("m_userId"), ids.get(at, place + 1), player[_TEAM]))
        else:
            player_id, user, _ = setups[place] if place < len(setups) else (place + 1, place, 0)
            seats.append(Seat(None if player[_CONTROL] == _COMPUTER or user < 0 else user, player_id, player[_TEAM]))
    return seats


def chosen_races(attributes: bytes) -> dict[int, str]:
    """By player id, for those who did not choose Random. An attribute's value is four letters, backwards."""
    found = re.findall(_RACE_ATTRIBUTE + rb"(.)(torP|rreT|greZ)", attributes, re.DOTALL)
    return {ord(player_id): _RACES[race[::-1].decode()] for player_id, race in found}


def describe(player: dict, user: dict[str, int], stored: dict[str, Any], race: str | None) -> dict[str, Any]:
    """`stored` is the player's entry in the metadata. The details' race comes last, because it is translated."""
    account, league, mmr = player[_ACCOUNT], user.get("m_highestLeague", 0), user.get("m_scaledRating", 0)
    mmr = mmr if mmr > 0 else int(stored.get("MMR", 0))
    # The clan's tag comes first, in the game's markup.
    name = html.unescape(text(player[_NAME]).rpartition("<sp/>")[2])
    return {
        "name": name or None,
        "account": f"{account[_REGION]:d}-S2-{account[_REALM]:d}-{account[_ID]:d}" if account.get(_ID) else None,
        "race": _RACES.get(stored.get("AssignedRace", "")) or race or text(player[_RACE]) or None,
        "result": _RESULTS.get(player[_RESULT]),
        "mmr": mmr if mmr > 0 else None,
        "league": LEAGUES[league - 1] if 1 <= league <= len(LEAGUES) else None,
    }
