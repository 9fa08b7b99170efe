"""Checks of arguments that several commands take."""

from pathlib import Path

import numpy as np

from sparring.errors import SparringError


def seeded(seed: int) -> np.random.Generator:
    if seed < 0:
        raise SparringError(f"The seed cannot be negative, as {seed} is.")
    return np.random.default_rng(seed)


def page_path(name: str | Path) -> Path:
    path = Path(name).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise SparringError(f"The report's name must end in .html, as {path} does not.")
    return path
