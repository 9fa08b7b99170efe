"""The user's Python files, for a node that shares no files with this one."""

import sys
import sysconfig
import tempfile
from pathlib import Path

_folders: list[tempfile.TemporaryDirectory] = []  # Each lasts as long as the process.


def users_sources() -> dict[str, bytes]:
    """The modules that have been imported from the working folder."""
    here, own = Path.cwd(), Path(sys.modules["sparring"].__path__[0])
    installed = [own, *(Path(sysconfig.get_path(kind)) for kind in ("purelib", "platlib", "stdlib"))]
    files = {Path(file) for module in list(sys.modules.values()) if (file := vars(module).get("__file__"))}
    return {
        file.relative_to(here).as_posix(): file.read_bytes()
        for file in files
        if file.suffix == ".py" and file.is_relative_to(here) and not any(map(file.is_relative_to, installed))
    }


def install_sources(sources: dict[str, bytes]) -> None:
    _folders.append(folder := tempfile.TemporaryDirectory(prefix="sparring-"))
    for name, content in sources.items():
        (path := Path(folder.name, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    sys.path.insert(0, folder.name)
