"""The imitation loop, for any kind of demonstration and network."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from sparring.core.errors import SparringError


class Student(Protocol):
    def replay_next(self, seen: int, random: np.random.Generator) -> tuple[Any, int]:
        """A well-mixed round of the examples that come next, and how far that advances `seen`."""

    def batches(self, material: Any, random: np.random.Generator) -> Sequence[Any]: ...

    def learn(self, material: Any, batch: Any, progress: float) -> float:
        """Take one step, and return the loss."""


def warmed_and_decayed(progress: float) -> float:
    """The share of the learning rate to use."""
    return min(0.1 + 30 * progress, max(0.0, 1 - progress))


def imitate(
    student: Student,
    seen: int,
    progress: Callable[[float], float],
    random: np.random.Generator,
    after_batch: Callable[[Any], None],
    after_round: Callable[[int, list[float]], None],
) -> None:
    """Learn until `progress(seen)` reaches 1. `after_round` gets the `seen` to resume from, and the round's losses."""
    while progress(seen) < 1:
        material, advance = student.replay_next(seen, random)
        batches = student.batches(material, random)
        if not batches:
            raise SparringError("The demos hold no decisions: every game ends before a player has had a choice.")
        losses = []
        for done, batch in enumerate(batches):
            if (reached := progress(seen + advance * done / len(batches))) >= 1:
                break
            losses.append(student.learn(material, batch, reached))
            after_batch(batch)
        seen += advance
        after_round(seen, losses)
