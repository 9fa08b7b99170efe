"""What one person has played before in exactly this position. It outweighs the network as their games add up."""

from typing import NamedTuple, Self

import numpy as np

from sparring.chess.model.predictions import batches_of
from sparring.chess.rules.games import Games
from sparring.chess.rules.positions import Positions, board_digests, digests_of
from sparring.chess.rules.protocol import OPENING_PLIES

_DEEPEST_PLY, _ENOUGH_GAMES = 40, 100  # With fewer, nothing past the opening has been seen often enough to trust.
_NETWORKS_GAMES = 2.0  # The network's opinion counts as this many of the person's games.
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Book(NamedTuple):
    keys: np.ndarray  # Sorted: a digest of each position and move.
    counts: np.ndarray

    @classmethod
    def of(cls, games: Games, plies: np.ndarray) -> Self:
        plies = plies[games.locate(plies)[1] < (_DEEPEST_PLY if len(games) >= _ENOUGH_GAMES else OPENING_PLIES)]
        keys = [board_digests(games, part) + games.moves[part] * _SPREAD for part in batches_of(plies, 1 << 16)]
        found, counts = np.unique(np.concatenate([np.zeros(0, np.uint64), *keys]), return_counts=True)
        return cls(found, counts.astype(np.uint32))

    def blended(self, positions: Positions, log_chances: np.ndarray) -> np.ndarray:
        owners = positions.owners
        keys = digests_of(positions)[owners] + positions.moves * _SPREAD
        at = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        played = self.counts[at] * (self.keys[at] == keys)
        odds = np.logaddexp(log_chances + np.log(_NETWORKS_GAMES), np.log(played + 1e-300))
        return odds - np.log(np.bincount(owners, played)[owners] + _NETWORKS_GAMES)
