"""Checks of arguments that several commands take."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sparring.core.errors import SparringError

Paths = str | Path | Sequence[str | Path]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | Path) else paths)]


def seeded(seed: int | None) -> np.random.Generator:
    if seed is not None and seed < 0:
        raise SparringError(f"The seed cannot be negative, as {seed} is.")
    return np.random.default_rng(seed)
