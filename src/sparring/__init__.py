"""Game-playing agents that learn from recorded play and harden in a league."""

import importlib
from typing import TYPE_CHECKING, Any

from sparring.errors import SparringError

if TYPE_CHECKING:
    from sparring.api.matches import match
    from sparring.api.runs import train

__all__ = ["SparringError", "match", "train"]
# Imported on first use, so that `--help` loads neither Numba nor torch, and `match` does not load torch.
_MODULES = {"match": "sparring.api.matches", "train": "sparring.api.runs"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sparring' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)
