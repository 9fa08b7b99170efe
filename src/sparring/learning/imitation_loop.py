"""The imitation loop, for any kind of demonstration and network."""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from torch import Tensor

from sparring.core.errors import SparringError
from sparring.core.peers import Peers
from sparring.learning.optimiser import Optimiser

Part = TypeVar("Part")


class Round(NamedTuple):
    """A well-mixed part of the examples, over all the workers."""

    advance: int  # How far it moves the count of what has been seen.
    batches: int
    examples: int


class SupervisedLearner(Generic[Part]):
    """A replica on each worker, which learns from that worker's part of every batch."""

    def __init__(self, peers: Peers, optimiser: Optimiser, learning_rate: float) -> None:
        self._peers, self._optimiser, self._learning_rate = peers, optimiser, learning_rate
        self._parts: list[Part | None] = []
        self._share = 0.0  # This worker's, of the round.

    def load_round(self, seen: int, seed: int) -> Round:
        """Prepare the examples that come next. A subclass ends this with `_begin_round`."""
        raise NotImplementedError

    def _losses(self, part: Part) -> tuple[Tensor, Tensor]:
        """The mean loss to descend, and the one to report."""
        raise NotImplementedError

    def _begin_round(self, advance: int, own: int, batch: int, split: Callable[[int], list[Part | None]]) -> Round:
        """This worker has `own` examples, which `split` deals into a number of parts."""
        (examples,) = self._peers.totals(own)
        count = int(-(-examples // batch))
        self._parts, self._share = split(count) if count else [], own / max(examples, 1)
        return Round(advance, count, int(examples))

    def learn(self, progress: float) -> float | None:
        """Take one step, at a rate that warms up and then falls to 0 as `progress` reaches 1.

        Returns this worker's loss, if it had a part. It has none for the rest of a round in which the workers changed.
        """
        part = self._parts.pop() if self._parts else None
        loss, shown = (None, None) if part is None else self._losses(part)
        rate = self._learning_rate * min(0.1 + 30 * progress, max(0.0, 1 - progress))
        self._optimiser.step(None if loss is None else self._share * loss, rate)
        self._optimiser.check()
        return None if shown is None else shown.item()

    @property
    def steps_left(self) -> int:
        return len(self._parts)

    def state(self) -> dict[str, np.ndarray]:
        return self._optimiser.state()

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self._optimiser.restore(state)


class SupervisedLearners(Protocol):
    @property
    def local(self) -> Any: ...

    def call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """On every worker."""


def imitate(
    learners: SupervisedLearners,
    seen: int,
    progress: Callable[[float], float],
    random: np.random.Generator,
    after_batch: Callable[[int], None],
    after_round: Callable[[int, list[float]], None],
) -> None:
    """Learn until `progress(seen)` reaches 1.

    `after_batch` gets its number of examples. `after_round` gets the `seen` to resume from, and the round's losses.
    """
    while progress(seen) < 1:
        advance, batches, examples = learners.call(type(learners.local).load_round, seen, int(random.integers(1 << 62)))
        if not batches:
            raise SparringError("The demos hold no decisions: every game ends before a player has had a choice.")
        losses = []
        for done in range(batches):
            # When the workers change, the new ones have no part of this round, so it ends.
            if (reached := progress(seen + advance * done / batches)) >= 1 or not learners.local.steps_left:
                break
            if (loss := learners.call(SupervisedLearner.learn, reached)) is not None:
                losses.append(loss)
            after_batch(examples * (done + 1) // batches - examples * done // batches)
        seen += advance
        after_round(seen, losses)
