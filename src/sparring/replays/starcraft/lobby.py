"""The users and slots of a game's lobby, from `replay.initData`."""

from dataclasses import dataclass, field

import numpy as np

from sparring.replays.starcraft import protocols
from sparring.replays.starcraft.bit_packed import DEEPEST, FAILED, UNWANTED, decode_value

_USER, _SLOT = "m_userInitialData[].", "m_lobbyState.m_slots[]."
# The first field of each list is one that every entry has, so it starts a new entry.
_PATHS = [_USER + name for name in ("m_name", "m_highestLeague", "m_scaledRating")]
_PATHS += [_SLOT + name for name in ("m_control", "m_userId", "m_teamId", "m_observe", "m_workingSetSlotId")]
_PATHS += ["m_gameDescription." + name for name in ("m_randomValue", "m_mapFileSyncChecksum", "m_isCoopMode")]
_PATHS += ["m_lobbyState.m_randomSeed"]
_MOST_TOKENS = 1024


@dataclass
class Lobby:
    """Entries are by the game's own field names. A field that the build or the file lacks is left out."""

    users: list[dict[str, int]] = field(default_factory=list)
    slots: list[dict[str, int]] = field(default_factory=list)
    game: dict[str, int] = field(default_factory=dict)


def _role_of(path: str) -> int:
    path = path.removeprefix(".m_syncLobbyState.")
    return _PATHS.index(path) if path in _PATHS else UNWANTED


def read_lobby(content: bytes, build: int) -> Lobby | None:
    """None if no table decodes it to its end."""
    data = np.frombuffer(content, np.uint8)
    tokens, stack = np.empty((_MOST_TOKENS, 2), np.int64), np.empty(DEEPEST, np.int64)
    for layout in protocols.lobby_layouts(build):
        bit, count = decode_value(protocols.lobby_program(layout, _role_of), data, tokens, stack)
        if bit != FAILED and (protocols.is_known(build) or len(data) == (bit + 7) // 8):
            return _collect(tokens[:count].tolist())
    return None


def _collect(tokens: list[list[int]]) -> Lobby:
    lobby, names = Lobby(), 0
    for role, value in tokens:
        path = _PATHS[role]
        name = path.rpartition(".")[2]
        if name == "m_name":
            # A blob is two tokens.
            names += 1
            lobby.users += [{}] if names % 2 else []
            continue
        if name == "m_control":
            lobby.slots.append({})
        entry = lobby.users[-1] if path.startswith(_USER) else lobby.slots[-1] if path.startswith(_SLOT) else lobby.game
        entry[name] = value
    return lobby
