"""Recognise copies of one match. Each player saves their own, and that of one who left early is shorter."""

import collections
import hashlib
import zlib
from typing import NamedTuple

import numpy as np

from sparring.replays import action_log as log
from sparring.replays.action_log import ActionLog

_ORDERS_PER_DIGEST = 32


class Fingerprint(NamedTuple):
    key: bytes
    digests: bytes  # Of ever longer beginnings of the game. Bots can play different games from one seed.
    length: int


def fingerprint(game: ActionLog) -> Fingerprint:
    is_order = game.actions["gesture"] <= log.REPEAT
    orders = game.actions["tick"][is_order].astype(np.int64) << 8 | game.actions["player"][is_order]
    digests = [0]
    for piece in orders[: len(orders) - len(orders) % _ORDERS_PER_DIGEST].reshape(-1, _ORDERS_PER_DIGEST):
        digests.append(zlib.crc32(piece, digests[-1]))
    key = hashlib.blake2b(game.match_key.encode(), digest_size=16).digest()
    return Fingerprint(key, np.array(digests, np.uint32).tobytes(), max(player.last_tick for player in game.players))


def find_copies(fingerprints: list[Fingerprint]) -> dict[int, list[int]]:
    """For the longest copy of each match, the places of the others."""
    by_key = collections.defaultdict(list)
    for place, found in enumerate(fingerprints):
        by_key[found.key].append(place)
    copies: dict[int, list[int]] = {}
    for places in by_key.values():
        kept: dict[int, int] = {}
        for place in sorted(places, key=lambda place: -fingerprints[place].length):
            digests = np.frombuffer(fingerprints[place].digests, np.uint32).tolist()
            if digests[-1] in kept:
                copies[kept[digests[-1]]].append(place)
            else:
                copies[place] = []
                kept.update({digest: place for digest in digests if digest not in kept})
    return dict(sorted(copies.items()))
