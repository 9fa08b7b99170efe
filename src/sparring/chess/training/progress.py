"""News of a long chess command."""

from typing import NamedTuple


class Progress(NamedTuple):
    phase: str
    done: float = 0.0  # The share of the phase, where that is known.
    amount: int = 0  # Games read, or positions learned from or scored.
    seconds: float = 0.0
    loss: float | None = None
