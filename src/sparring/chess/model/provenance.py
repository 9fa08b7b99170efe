"""Which games a model learned from, so that it is not scored on them. A digest does not give its game away."""

import hashlib
from pathlib import Path

import numpy as np
import safetensors.numpy

from sparring.agents.files import arrays_in
from sparring.chess.rules.games import Games, as_strings
from sparring.core.files import write_whole

_FILE = "games.safetensors"
_LONG_PLIES = 40  # Two people may play the same short game as two others. No two long games are alike.
_BYTES = 5  # With half a million known games, one new game in two million is mistaken for one.
NO_GAMES = np.zeros(0, np.uint64)


def digests_of(games: Games) -> np.ndarray:
    """Of the moves, since other exports of a game may have other tags. A short game's has its players too."""
    players, plies = np.char.lower(as_strings(games.headers["players"])), games.headers["plies"].tolist()
    found = (
        hashlib.blake2b(
            games.moves[first : first + count].tobytes() + (players[game].tobytes() if count < _LONG_PLIES else b""),
            digest_size=_BYTES,
        ).digest()
        for game, (first, count) in enumerate(zip(games.first.tolist(), plies, strict=True))
    )
    return np.fromiter(map(int.from_bytes, found), np.uint64, len(games))


def write_digests(folder: Path, digests: np.ndarray) -> None:
    rows = np.unique(digests).astype("<u8").view(np.uint8).reshape(-1, 8)[:, :_BYTES]
    write_whole(folder / _FILE, safetensors.numpy.save({"digests": rows.copy()}, {"version": "1"}))


def read_digests(folder: Path) -> np.ndarray:
    """A model of the first release has none."""
    if not (folder / _FILE).exists():
        return NO_GAMES
    with arrays_in(folder / _FILE) as arrays:
        return np.pad(arrays["digests"], [(0, 0), (0, 8 - _BYTES)]).view("<u8").ravel()
