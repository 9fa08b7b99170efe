"""Find PGN files and stream their bytes."""

import bz2
import codecs
import gzip
import itertools
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sparring.core.arguments import files_under
from sparring.core.errors import SparringError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_OPENERS: dict[str, Callable[..., Any]] = {".zst": zstd.open, ".gz": gzip.open, ".bz2": bz2.open}
_READ_BYTES = 1 << 16


class DamagedFileError(SparringError):
    """Everything before the damage has been read."""


def find_pgn_files(paths: Sequence[Path]) -> list[Path]:
    """Each file once, however often it is named."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise SparringError(f"{path} does not exist.")
        files = files_under(path, (".pgn", *_OPENERS)) if path.is_dir() else [path]
        if not files:
            raise SparringError(f"{path} has no .pgn, .zst, .gz or .bz2 files.")
        found |= {file.resolve(): file for file in files}
    return list(found.values())


def stream(path: Path) -> Iterator[bytes]:
    """The unpacked bytes. The moves and tags are ASCII in every encoding but UTF-16, which PowerShell writes."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            pieces = iter(lambda: file.read1(_READ_BYTES), b"")
            head = next(pieces, b"")
            if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                yield from map(str.encode, codecs.iterdecode(itertools.chain([head], pieces), "utf-16", "replace"))
            elif b"\0" in head[:256]:
                raise DamagedFileError("a file that is not PGN text (if it is packed, name it .zst, .gz or .bz2)")
            else:
                yield from itertools.chain([head], pieces)
    except (EOFError, OSError, zlib.error, zstd.ZstdError) as error:
        raise DamagedFileError(f"a file that cannot be read further ({error})") from error
