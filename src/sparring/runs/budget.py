"""Count a run's time and steps against its budget, save it now and then, and stop it when asked."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from sparring.core import stopping
from sparring.runs.awake import awake_seconds
from sparring.runs.checkpoints import Checkpointed
from sparring.runs.recipe import Budget

SECONDS_BETWEEN_SAVES = 20  # Falling back on the save before then loses under a minute.


class BudgetMeter:
    def __init__(self, counters: Checkpointed, budget: Budget) -> None:
        self._counters, self._budget = counters, budget
        self._saved_at, self._ticked = counters.seconds, awake_seconds()

    def running(self) -> AbstractContextManager:
        """Start the clock. Inside, a stop is put off until the next `checkpoint`, where the run can be saved."""
        self._ticked = awake_seconds()
        return stopping.deferred()

    @property
    def total(self) -> float:
        """In steps if the budget gives them, else in seconds."""
        return self._budget.steps or 60 * self._budget.minutes

    @property
    def spent(self) -> float:
        return self._counters.steps if self._budget.steps else self._counters.seconds

    @property
    def done(self) -> float:
        return self.spent / self.total

    @property
    def seconds_left(self) -> float:
        """Of a budget in minutes."""
        return self.total - self.spent - (awake_seconds() - self._ticked)

    def count(self, steps: int) -> None:
        now = awake_seconds()
        self._counters.seconds += now - self._ticked
        self._counters.steps += steps
        self._ticked = now

    def checkpoint(self, save: Callable[[], None]) -> None:
        """Save if it is time to. If a stop has been requested, save and stop."""
        is_stopping = stopping.is_requested()
        if is_stopping or self._counters.seconds - self._saved_at >= SECONDS_BETWEEN_SAVES:
            save()
            self._saved_at = self._counters.seconds
        if is_stopping:
            raise KeyboardInterrupt
