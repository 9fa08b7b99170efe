"""Names as they stand in files that people share: without the folders that show whose computer made them."""

import contextlib
import hashlib
import os
import re
from pathlib import Path

from sparring.core.cache import cache_folder

# From the root, a drive, a home or a parent folder, up to the last separator. It starts a name or a parameter's value.
_FOLDERS = re.compile(
    r"""(?:^|(?<=[:=+,(\['" ]))(?:[A-Za-z]:[/\\]|~\w*[/\\]|\.\.[/\\]|\\\\|/(?!/))"""
    r"""(?:(?:(?![+,: =]+['"]?(?:[/~]|[A-Za-z]:[/\\]))[^/\\=])*[/\\]+(?=[^/\\]))*"""
)
_IN_A_RUN = re.compile(r"[/\\]agents[/\\](?=[\w-]+[/\\]?(\(|$))")


def public_name(name: str) -> str:
    """`/home/ann/maps/a.xml` becomes `a.xml`, wherever it stands in the name. An agent keeps its run's name."""
    text = name.encode(errors="backslashreplace").decode()
    if _FOLDERS.search(name) is None:
        return text
    return _FOLDERS.sub("", _IN_A_RUN.sub("\0", name)).replace("\0", "/").encode(errors="backslashreplace").decode()


def _note(public: str, variant: str) -> Path:
    return cache_folder() / "names" / hashlib.sha256(f"{public}\n{variant}".encode(errors="replace")).hexdigest()


def remember_game(name: str, variant: str) -> None:
    """So that on this computer, an agent's card still leads to its game."""
    if (public := public_name(name)) != name:
        with contextlib.suppress(OSError):
            _note(public, public_name(variant)).parent.mkdir(parents=True, exist_ok=True)
            _note(public, public_name(variant)).write_bytes(os.fsencode(name))


def recall_game(public: str, variant: str) -> str:
    note = _note(public, public_name(variant))
    return os.fsdecode(note.read_bytes()) if note.is_file() else public
