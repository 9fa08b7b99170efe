"""A batch of played games in one file: a ZIP archive of `header.json` and `moves.bin` (see docs/reference/formats.md).

The file knows nothing of any game's rules. A game describes itself in `setup` and names the columns of its moves.
"""

import io
import lzma
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from sparring.core.arguments import files_under
from sparring.core.decision_log import LOG_SUFFIX
from sparring.core.errors import SparringError
from sparring.core.files import as_json, parse_header, write_whole

SUFFIX = ".sparring"
MAX_UNPACKED_BYTES = 1 << 30
_MOVE_TYPE = np.dtype("<i4")


class GameSummary(BaseModel, frozen=True, allow_inf_nan=False):
    players: tuple[str, str]
    payoff: float = Field(ge=0, le=1, description="The first side's: 1 for a win, 0.5 for a draw.")
    seconds: float = Field(ge=0)
    cut_off: bool
    moves: int = Field(ge=0)
    left_by: int | None = Field(default=None, ge=0, le=1)  # The side of a person who left before the end.


class _Header(BaseModel):
    format: Literal["sparring recording"] = "sparring recording"
    version: Literal[1] = 1
    game: str
    setup: dict[str, Any]
    columns: list[str] = Field(min_length=1)
    games: list[GameSummary]


@dataclass(frozen=True)
class Recording:
    game: str
    setup: dict[str, Any]
    columns: list[str]
    games: list[GameSummary]
    moves: list[np.ndarray]  # One int32 table [moves, columns] for each game.


def write_recording(recording: Recording, path: Path) -> None:
    header = _Header(game=recording.game, setup=recording.setup, columns=recording.columns, games=recording.games)
    moves = np.concatenate(recording.moves).astype(_MOVE_TYPE)
    # Byte planes of one column after another: most of them are constant, and they pack to nearly nothing.
    planes = moves.view(np.uint8).T.tobytes()
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in [("header.json", as_json(header)), ("moves.bin", planes)]:
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_LZMA)
    write_whole(path, content.getvalue())


def read_recording(path: Path) -> Recording:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise SparringError(f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB.")
            header = parse_header(_Header, _unpack(archive, "header.json"), path)
            planes = _unpack(archive, "moves.bin")
    except (zipfile.BadZipFile, lzma.LZMAError, zlib.error, KeyError, EOFError, RuntimeError, OSError, ValueError) as e:
        raise SparringError(f"{path} is not a readable recording: {e}") from e
    lengths = [game.moves for game in header.games]
    row_bytes = len(header.columns) * _MOVE_TYPE.itemsize
    if len(planes) != sum(lengths) * row_bytes:
        raise SparringError(f"{path} is damaged: its header and its moves differ in length.")
    moves = np.frombuffer(planes, np.uint8).reshape(row_bytes, -1).T.copy().view(_MOVE_TYPE)
    tables = np.split(moves, np.cumsum(lengths)[:-1]) if lengths else []
    return Recording(header.game, header.setup, header.columns, header.games, tables)


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    # Small reads keep memory bounded even if the archive understates a member's size.
    with archive.open(name) as member:
        return b"".join(iter(lambda: member.read(4096), b""))


def find_demos(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The file itself, or every recording and log in and below a folder."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise SparringError(f"{path} does not exist.")
    found = files_under(path, (*suffixes, LOG_SUFFIX))
    if not found:
        raise SparringError(
            f"{path} holds no recordings (*{suffixes[0]}, from `match --record`) or logs (*{LOG_SUFFIX})."
        )
    return found
