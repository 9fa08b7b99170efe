"""Save played games in a folder of recordings."""

import functools
import hashlib
import itertools
from pathlib import Path

import numpy as np

from sparring.core.privacy import public_name
from sparring.core.protocol import Game
from sparring.core.recording import MAX_UNPACKED_BYTES, SUFFIX, GameSummary, Recording
from sparring.core.seeded_records import move_columns
from sparring.play.contest import Result

_BYTES_PER_FILE = MAX_UNPACKED_BYTES // 4


def save_recordings(game: Game, results: list[Result], folder: Path) -> list[str]:
    """Long games on large maps are spread over several files, each well within what can be read back."""
    sizes = np.cumsum([result.moves.nbytes for result in results if result.moves is not None])
    parts = itertools.groupby(zip(sizes // _BYTES_PER_FILE, results, strict=True), key=lambda pair: pair[0])
    return [str(_save(game, [result for _, result in part], folder)) for _, part in parts]


@functools.lru_cache(maxsize=16)
def _public_names(first: str, second: str) -> tuple[str, str]:
    """Two players that differ only in their folders are numbered, or imitation would take them for one."""
    one, other = public_name(first), public_name(second)
    if one == other and first != second:
        return (f"{one} 1", f"{other} 2") if first < second else (f"{one} 2", f"{other} 1")
    return one, other


def _save(game: Game, results: list[Result], folder: Path) -> Path:
    moves = [result.moves for result in results if result.moves is not None]
    summaries = [
        GameSummary(
            players=_public_names(*(player.name for player in result.pairing.seating)),
            payoff=result.payoff,
            seconds=result.seconds,
            cut_off=result.cut_off,
            moves=len(table),
            left_by=result.pairing.side if result.is_abandoned else None,
        )
        for result, table in zip(results, moves, strict=True)
    ]
    # Named after its content, a file can only ever replace a copy of itself.
    digest = hashlib.sha256(repr((game.spec.name, game.setup, summaries)).encode())
    for table in moves:
        digest.update(table.tobytes())
    names = (results[0].pairing.player.name, results[0].pairing.opponent.name)
    labels = ("".join(c if c.isalnum() else "_" for c in Path(name).name[-30:]) for name in names)
    path = folder / f"{'-'.join(labels)}-{digest.hexdigest()[:12]}{SUFFIX}"
    folder.mkdir(parents=True, exist_ok=True)
    columns = list(move_columns(game.spec))
    return game.save_games(Recording(public_name(game.spec.name), game.setup, columns, summaries, moves), path)
