"""Arguments that several commands take: paths, folders of files, seeds and counts."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from sparring.core.errors import SparringError

MAX_GAMES = 1_000_000
Paths = str | Path | Sequence[str | Path]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | Path) else paths)]


def seeded(seed: int | None) -> np.random.Generator:
    if seed is not None and seed < 0:
        raise SparringError(f"The seed cannot be negative, as {seed} is.")
    return np.random.default_rng(seed)


def files_under(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """In order of name. Links are followed, and a folder that several of them lead to is read once.

    A subfolder that cannot be read is an error, because leaving it out would change the result without a word.
    """
    found, seen = [], set()

    def refuse(error: OSError) -> None:
        if Path(error.filename).name not in ("lost+found", "System Volume Information"):
            raise SparringError(f"Cannot read the folder {error.filename}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        # These hold a disk's deleted files.
        folders[:] = sorted(name for name in folders if not name.lower().startswith((".trash", "$recycle.bin")))
        # macOS leaves a file of metadata, named ._NAME, beside each file that it copies.
        paths = (Path(parent, name) for name in names if not name.startswith("._"))
        found += [path for path in paths if path.suffix.lower() in suffixes]
    return sorted(found)


def check_count(name: str, number: int, least: int, most: int) -> None:
    if not least <= number <= most:
        raise SparringError(f"The {name} must be from {least} to {most}, not {number}.")
