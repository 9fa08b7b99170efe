"""Save played games in a folder of recordings."""

import hashlib
import itertools
import tempfile
from pathlib import Path

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.files import write_whole
from sparring.core.protocol import Game
from sparring.core.recording import MAX_UNPACKED_BYTES, SUFFIX, GameSummary, Recording, write_recording
from sparring.core.seeded_records import move_columns
from sparring.play.contest import Result

_BYTES_PER_FILE = MAX_UNPACKED_BYTES // 4


def writable_folder(folder: Path) -> Path:
    """Fail now, rather than after the games have been played."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SparringError(f"Cannot write to the folder {folder}: {error.strerror}.") from error
    return folder


def empty_folder(folder: Path) -> Path:
    if folder.exists() and (not folder.is_dir() or any(path.name != ".DS_Store" for path in folder.iterdir())):
        raise SparringError(f"{folder} is in use. Choose a new or empty folder for --out.")
    return writable_folder(folder)


def save_recordings(game: Game, results: list[Result], folder: Path) -> list[str]:
    """Long games on large maps are spread over several files, each well within what can be read back."""
    sizes = np.cumsum([result.moves.nbytes for result in results if result.moves is not None])
    parts = itertools.groupby(zip(sizes // _BYTES_PER_FILE, results, strict=True), key=lambda pair: pair[0])
    return [str(_save(game, [result for _, result in part], folder)) for _, part in parts]


def _save(game: Game, results: list[Result], folder: Path) -> Path:
    moves = [result.moves for result in results if result.moves is not None]
    summaries = [
        GameSummary(
            players=(result.fixture.seating[0].name, result.fixture.seating[1].name),
            payoff=result.payoff,
            seconds=result.seconds,
            cut_off=result.cut_off,
            moves=len(table),
        )
        for result, table in zip(results, moves, strict=True)
    ]
    # Named after its content, a file can only ever replace a copy of itself.
    digest = hashlib.sha256(repr((game.spec.name, game.setup, summaries)).encode())
    for table in moves:
        digest.update(table.tobytes())
    names = (results[0].fixture.player.name, results[0].fixture.opponent.name)
    labels = ("".join(c if c.isalnum() else "_" for c in Path(name).name[-30:]) for name in names)
    path = folder / f"{'-'.join(labels)}-{digest.hexdigest()[:12]}{SUFFIX}"
    if game.spec.name == "chess":
        from sparring.chess.transcripts import transcript

        played = zip(summaries, moves, strict=True)
        games = (transcript(s.players, table[:, 0].tolist(), None if s.cut_off else s.payoff) for s, table in played)
        write_whole(path := path.with_suffix(".pgn"), map(str.encode, games))
        return path
    write_recording(Recording(game.spec.name, game.setup, list(move_columns(game.spec)), summaries, moves), path)
    return path
