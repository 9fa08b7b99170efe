"""Find the files in and below a folder."""

import os
from collections.abc import Collection
from pathlib import Path

from sparring.core.errors import SparringError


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
