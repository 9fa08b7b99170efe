"""Keep compiled code on disk. What is damaged is compiled again, and what is no longer used is removed."""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import shutil
import time
import zlib
from pathlib import Path
from typing import Any

import filelock
import numba

from sparring.core.cache import cache_folder
from sparring.core.files import remove

_DAY = 24 * 3600
_KEPT_SECONDS = 30 * _DAY
_MOST_FOLDERS = 100  # Each edit of a kernel makes one. Beyond this many, they are kept for only a day.
_SHARED_SOURCES = [
    Path(__file__).with_name(name) for name in ("jit.py", "compiler.py", "code_cache.py", "order_caps.py")
]


def root() -> Path:
    return Path(numba.config.CACHE_DIR, "sparring") if numba.config.CACHE_DIR else cache_folder()


@functools.cache
def folder_for(sources: Path, parent: Path) -> Path:
    """Named after everything in a folder of sources. Numba alone would keep a caller whose callee has changed."""
    files = [*_SHARED_SOURCES, *sorted(sources.glob("*.py"))]
    folder = parent / hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)
        prune(parent)
    return folder


def prune(parent: Path) -> None:
    folders = (path for path in parent.iterdir() if re.fullmatch("[0-9a-f]{16}", path.name))
    for newer, (idle, path) in enumerate(sorted((time.time() - path.stat().st_mtime, path) for path in folders)):
        if idle > (_KEPT_SECONDS if newer < _MOST_FOLDERS else _DAY):
            shutil.rmtree(path, ignore_errors=True)


def has_any(cache: Any) -> bool:
    return Path(cache._cache_file._index_path).exists()


def guard(cache: Any) -> None:
    """Of one function. Its machine code is stored compressed, for zlib's checksum: damaged code would crash."""
    files, folder = cache._cache_file, Path(cache.cache_path)
    load, save, load_data, save_data = cache.load_overload, cache.save_overload, files._load_data, files._save_data

    def load_if_sound(*arguments: Any) -> Any:
        try:
            return load(*arguments)
        except Exception:
            remove(Path(files._index_path))
            return None

    def save_alone(*arguments: Any) -> None:
        """Workers compile side by side. Two that saved at once could give two signatures the same file."""
        with contextlib.suppress(OSError), filelock.FileLock(folder / "saving.lock"):  # A full disk only costs time.
            save(*arguments)

    cache.load_overload, cache.save_overload = load_if_sound, save_alone
    files._save_data = lambda name, data: save_data(name, zlib.compress(files._dump(data), 1))
    files._load_data = lambda name: pickle.loads(zlib.decompress(load_data(name)))
