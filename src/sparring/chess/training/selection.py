"""Choose the games to learn from: a sample that fits in memory, no player too often, and some held out."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparring.chess.rules.exports import UNNAMED
from sparring.chess.rules.games import Games, as_strings, is_bullet
from sparring.chess.rules.pgn import UNWANTED, Reader, sample_games
from sparring.chess.training.settings import Selection
from sparring.core.errors import SparringError

_OPPONENTS_PER_OWN = 4  # A capped player's opponents are learned from in this many times as many games.
_GAMES_OF_A_HELD_OUT_PLAYER = 20
_MOST_LOST_TO_HELD_OUT_PLAYERS, _MOST_HELD_OUT_GAMES = 0.05, 10_000


class TrainingSet(NamedTuple):
    games: Games
    taught: np.ndarray  # By game and colour: whether those moves are learned from.
    held_out: np.ndarray  # The same, for moves kept for calibration.
    held_out_players: list[str]

    def fingerprint(self) -> str:
        return hashlib.sha256(self.games.moves.tobytes() + self.taught.tobytes()).hexdigest()[:16]


def _is_wanted(headers: np.ndarray, settings: Selection) -> np.ndarray:
    kept = ~headers["has_bot"] & (settings.bullet | ~is_bullet(headers))
    if settings.least_rating is not None:
        kept &= (headers["ratings"] >= settings.least_rating).all(1)
    if settings.most_rating is not None:
        kept &= (headers["ratings"] <= settings.most_rating).all(1)
    return kept


def read_training_set(
    paths: Sequence[Path], settings: Selection, seed: int, on_games: Callable[[int], None]
) -> tuple[TrainingSet, Reader]:
    random = np.random.default_rng(seed)
    games, reader = sample_games(
        paths,
        settings.most_games,
        lambda headers: np.where(_is_wanted(headers, settings), 0, UNWANTED),
        random,
        on_games,
    )
    games = games.distinct()  # A second copy would be held out and trained on at once.
    if len(games) < 2:
        found = f"{len(games)} of the {reader.games:,} read"
        raise SparringError(f"Training needs two different games with moves that pass its filters, but has {found}.")
    return plan(games, settings, np.random.default_rng(seed)), reader


def plan(games: Games, settings: Selection, random: np.random.Generator) -> TrainingSet:
    names, player = np.unique(np.char.lower(as_strings(games.headers["players"])), return_inverse=True)
    is_named, played = ~np.isin(names, [name.encode() for name in UNNAMED]), np.bincount(player.ravel())
    order = np.lexsort((np.repeat(random.random(len(games)), 2), player.ravel()))
    turn = np.empty(player.size, np.int64)  # Which of that player's games this is, in a random order.
    turn[order] = np.arange(player.size) - (np.cumsum(played) - played)[player.ravel()[order]]
    turn = turn.reshape(player.shape) * is_named[player]
    cap = settings.games_per_player
    used = (turn < cap) & (turn[:, ::-1] < _OPPONENTS_PER_OWN * cap)

    room = _MOST_LOST_TO_HELD_OUT_PLAYERS * len(games)
    regulars = np.flatnonzero(is_named & (played >= _GAMES_OF_A_HELD_OUT_PLAYER) & (played <= min(room / 40, cap)))
    absent = random.permutation(regulars)[: settings.held_out_players]
    absent = absent[np.cumsum(played[absent]) <= room]
    used &= ~np.isin(player, absent).any(1, keepdims=True)

    usable = random.permutation(np.flatnonzero(used.any(1)))
    is_held_out = np.zeros((len(games), 1), bool)
    is_held_out[usable[: min(int(settings.held_out_games * len(usable)) + 1, _MOST_HELD_OUT_GAMES)]] = len(usable) > 1
    held_out_players = sorted(name.decode(errors="replace") for name in names[absent])
    return TrainingSet(games, used & ~is_held_out, used & is_held_out, held_out_players)
