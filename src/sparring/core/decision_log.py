"""A user's own log of decisions: NumPy arrays in an `.npz` file (see docs/guides/your-data.md)."""

import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparring.core.errors import SparringError

LOG_SUFFIX = ".npz"
_MAX_UNPACKED_BYTES = 8 << 30
_REQUIRED = ("observation", "action", "seat")


class DecisionLog(NamedTuple):
    """One row for each decision."""

    observation: np.ndarray
    action: np.ndarray
    seat: np.ndarray
    mask: np.ndarray | None = None
    rating: np.ndarray | None = None
    game: np.ndarray | None = None  # Equal for the decisions of one game.


def read_log(path: Path) -> DecisionLog:
    arrays = _read_arrays(path)
    if missing := [name for name in _REQUIRED if name not in arrays]:
        raise SparringError(f"it has no array named {missing[0]!r}, and needs {', '.join(_REQUIRED)}")
    count = arrays["seat"].size
    if count == 0:
        raise SparringError("it holds no decisions")
    for name, array in arrays.items():
        if array.shape[:1] != (count,):
            raise SparringError(f"{name} has shape {array.shape}, but seat has {count} entries")
        if name in ("seat", "rating", "game"):
            if array.size != count:
                raise SparringError(f"{name} has shape {array.shape}, and should have one entry for each decision")
            arrays[name] = array.ravel()
        if name != "game" and array.dtype.kind not in "biuf":
            raise SparringError(f"{name} holds {array.dtype}, not numbers")
        if name != "game" and not (finite := np.isfinite(array).reshape(count, -1).all(1)).all():
            raise SparringError(f"{name} is not finite in row {finite.argmin()}")
    if "mask" in arrays:
        arrays["mask"] = arrays["mask"].reshape(count, -1) != 0
    return DecisionLog(**arrays)


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise SparringError(f"it unpacks to over {_MAX_UNPACKED_BYTES >> 30} GiB; split it into several files")
        with np.load(path, allow_pickle=False) as file:
            # People name an array after one row or after all of them.
            names = {key.lower().removesuffix("s"): key for key in file.files}
            return {name: np.asarray(file[names[name]]) for name in DecisionLog._fields if name in names}
    except SparringError:
        raise
    except Exception as error:  # NumPy's header parser raises many kinds.
        raise SparringError(f"it is not a file of plain arrays from numpy.savez ({error})") from error
