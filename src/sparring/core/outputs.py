"""Where commands write. Each place is checked before the work starts, so that neither it nor a file is lost."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sparring.core.errors import SparringError
from sparring.core.files import cannot_write, write_whole

CLUTTER = frozenset({".DS_Store", "desktop.ini", "Thumbs.db"})  # File managers leave these in folders.


class FileKind(NamedTuple):
    noun: str
    suffixes: tuple[str, ...]
    is_own: Callable[[Path], bool]  # Whether a file is of this kind, with nothing that a person has added.

    def may_replace(self, path: Path) -> bool:
        try:
            return not path.exists() or not path.stat().st_size or self.is_own(path)
        except (SparringError, ValueError):
            return False


class Output(NamedTuple):
    path: Path
    kind: FileKind
    force: bool

    def check(self) -> None:
        if self.path.exists() and not self.path.is_file():
            raise SparringError(f"The {self.kind.noun} cannot be {self.path}, which is not a regular file.")
        check_writable(_target(self.path).parent)
        if self.path.exists() and not os.access(self.path, os.W_OK):
            raise SparringError(f"Cannot write {self.path}: it is read-only.")
        if not (self.force or self.kind.may_replace(self.path)):
            raise SparringError(
                f"{self.path} exists, and is not just a {self.kind.noun} as sparring writes it. "
                "Choose another name, or give --force to replace it."
            )

    def write(self, content: str | Iterable[str]) -> None:
        """It checks again, since the work may have taken hours. A file's name that is not Unicode is escaped."""
        self.check()
        target, pieces = _target(self.path), [content] if isinstance(content, str) else content
        target.parent.mkdir(parents=True, exist_ok=True)
        write_whole(target, (piece.encode(errors="backslashreplace") for piece in pieces))

    def unfinished(self) -> "Output":
        """The place for a part of the result, which must not replace an earlier whole one or pass for one."""
        return self._replace(path=self.path.with_stem(f"{self.path.stem}.unfinished"), force=False)


class OutputFiles:
    """The files that one command writes."""

    def __init__(self, inputs: Iterable[str | Path | None], *, force: bool) -> None:
        self._inputs = [Path(name).expanduser() for name in inputs if name is not None]
        self._force, self._claimed = force, list[Output]()

    def file(self, name: str | Path | None, kind: FileKind) -> Output | None:
        if name is None:
            return None
        output = Output(path := Path(name).expanduser(), kind, self._force)
        if path.suffix.lower() not in kind.suffixes:
            raise SparringError(f"The {kind.noun}'s name must end in {kind.suffixes[0]}, as {path} does not.")
        if any(is_same_file(path, other) for other in self._inputs if path.exists()):
            raise SparringError(f"{path} is an input, and the {kind.noun} would replace it. Choose another name.")
        for other in self._claimed:
            if is_same_file(path, other.path):
                raise SparringError(f"The {other.kind.noun} and the {kind.noun} cannot both be {path}.")
        output.check()
        self._claimed.append(output)
        return output


def _target(path: Path) -> Path:
    """A link stays a link, and what it points to is written."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def is_same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else os.path.realpath(one) == os.path.realpath(other)


def check_writable(folder: Path) -> Path:
    """The folder need not exist yet, and is not made."""
    try:
        nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise cannot_write(folder, error) from error
    return folder


def check_empty(name: str | Path) -> Path:
    folder = Path(name).expanduser()
    if folder.exists() and (not folder.is_dir() or any(path.name not in CLUTTER for path in folder.iterdir())):
        raise SparringError(f"{folder} is in use. Choose a new or empty folder for --out.")
    return check_writable(folder)


@contextlib.contextmanager
def filling(folder: Path) -> Iterator[None]:
    """Write an empty folder wholly or not at all. Half of it would make the same command refuse the place."""
    is_new = not check_empty(folder).exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        for path in [folder] if is_new else [path for path in folder.iterdir() if path.name not in CLUTTER]:
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()
        raise
