"""The parts of a replay's MPQ archive.

mpyq reads the archive's tables. Parts are unpacked here, because mpyq sets no bound on their size.
"""

import bz2
import io
import struct
import zlib
from pathlib import Path
from typing import Any

import mpyq

from sparring.core.errors import SparringError

MOST_BYTES = 512 << 20  # An hour at 100,000 APM unpacks to about a third of this.
_MOST_TABLE_ENTRIES = 4096  # Replays have 32 or fewer.
_SIGNATURE = b"MPQ\x1b"
_DECOMPRESSORS: dict[int, Any] = {2: zlib.decompressobj, 16: bz2.BZ2Decompressor}


class _Tables(mpyq.MPQArchive):
    def read_table(self, table_type: str) -> list:
        if self.header[f"{table_type}_table_entries"] > _MOST_TABLE_ENTRIES:
            raise ValueError("too many parts")
        return super().read_table(table_type)


class Archive:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            if file.read(len(_SIGNATURE)) != _SIGNATURE:
                raise SparringError("it is not a StarCraft II replay" if file.tell() else "it is empty")
            _check_size(path.stat().st_size)
            file.seek(0)
            self._content = file.read()
        try:
            self._tables = _Tables(io.BytesIO(self._content), listfile=False)
        except (ValueError, struct.error) as error:
            raise SparringError("its archive is cut short or damaged") from error
        _check_size(sum(block.size for block in self._tables.block_table))
        self.header: bytes = self._tables.header["user_data_header"]["content"]

    def part(self, name: str) -> bytes | None:
        entry = self._tables.get_hash_table_entry(name)
        if entry is None:
            return None
        try:
            return self._unpack(self._tables.block_table[entry.block_table_index])
        except (ValueError, LookupError, OSError, struct.error, zlib.error) as error:
            raise SparringError(f"its part {name} is damaged") from error

    def _unpack(self, block: mpyq.MPQBlockTableEntry) -> bytes:
        start = self._tables.header["offset"] + block.offset
        stored = memoryview(self._content)[start : start + block.archived_size]
        if not block.size or block.flags & mpyq.MPQ_FILE_SINGLE_UNIT or not block.flags & mpyq.MPQ_FILE_COMPRESS:
            return _inflate(stored, block.size)
        sector = 512 << self._tables.header["sector_size_shift"]
        count = -(-block.size // sector)
        edges = struct.unpack_from(f"<{count + 1}I", stored)
        sizes = (min(sector, block.size - index * sector) for index in range(count))
        return b"".join(_inflate(stored[edges[index] : edges[index + 1]], size) for index, size in enumerate(sizes))


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise SparringError(f"it unpacks to more than the limit of {MOST_BYTES >> 20} MiB")


def _inflate(stored: memoryview, size: int) -> bytes:
    """A piece is compressed only if that made it smaller."""
    if len(stored) >= size:
        return bytes(stored[:size])
    decompressor = _DECOMPRESSORS[stored[0]]()
    content: bytes = decompressor.decompress(stored[1:], size + 1)
    # The checksum is tested at the stream's end.
    if len(content) != size or not decompressor.eof:
        raise ValueError("wrong size")
    return content
