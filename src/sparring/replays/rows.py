"""Many rows of plain values: kept small in memory, and written as CSV for a spreadsheet."""

import contextlib
import csv
import functools
import io
import itertools
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sparring.core.outputs import FileKind

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# In many countries a spreadsheet also starts a cell at a semicolon.
_FORMULA = re.compile(r'(^|;)(?=[\s"]*[-=+@])')
_ROWS_AT_ONCE = 4096


def pack(row: dict[str, Any]) -> bytes:
    return zlib.compress(json.dumps(row).encode(), 1)


class PackedRows(Sequence):
    """Each reading of a row makes a new dict. Packed, an audited game takes a kilobyte in place of fifteen."""

    def __init__(self, packed: list[bytes]) -> None:
        self._packed = packed

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return PackedRows(self._packed[index])
        return json.loads(zlib.decompress(self._packed[index]))


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return _as_text(value) if isinstance(value, str) else value


@functools.lru_cache(maxsize=256)
def _as_text(text: str) -> str:
    return _FORMULA.sub(r"\1'", _CONTROL.sub(" ", text))


def as_csv(columns: Sequence[str], rows: Iterable[Iterable]) -> Iterator[str]:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. None is an empty cell."""
    remaining = itertools.chain([columns], rows)
    while some := list(itertools.islice(remaining, _ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text).writerows(map(_cell, row) for row in some)
        yield text.getvalue()


def csv_kind(noun: str, *headers: Sequence[str]) -> FileKind:
    """A table with one of these headers, and nothing beside or below it."""

    def is_own(path: Path) -> bool:
        with path.open(encoding="utf-8", newline="") as file, contextlib.suppress(csv.Error):
            rows = csv.reader(file)
            header = next(rows)
            return header in map(list, headers) and all(len(row) == len(header) for row in rows)
        return False

    return FileKind(noun, (".csv",), is_own)
