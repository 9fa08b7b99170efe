"""Objects as bytes for other workers.

Classes and functions of the running script travel whole. Arrays are laid out so that the reader uses them where they
lie, and all the workers that map one large message share its memory.
"""

import itertools
import pickle
import struct
from typing import Any

import cloudpickle

_ALIGNMENT = 64


def pack(content: Any) -> bytes:
    arrays: list[pickle.PickleBuffer] = []
    parts = [memoryview(cloudpickle.dumps(content, 5, arrays.append)), *(array.raw() for array in arrays)]
    sizes = memoryview(struct.pack(f"<{1 + len(parts)}q", len(parts), *map(len, parts)))
    return b"".join(piece for part in (sizes, *parts) for piece in (part, bytes(-len(part) % _ALIGNMENT)))


def unpack(message: Any) -> Any:
    """`message` is any writable buffer."""
    (count,) = struct.unpack_from("<q", message)
    sizes, whole = struct.unpack_from(f"<{count}q", message, 8), memoryview(message)
    starts = itertools.accumulate(size + -size % _ALIGNMENT for size in (8 + 8 * count, *sizes[:-1]))
    pickled, *arrays = (whole[start : start + size] for start, size in zip(starts, sizes, strict=True))
    return pickle.loads(pickled, buffers=arrays)
