"""A learner's experience: named columns with a row for each decision, and the buffer that gathers them."""

from typing import Any, NamedTuple

import numpy as np

LAST = -1  # In place of a successor.
Column = Any  # An array as it is gathered, and a tensor once a learner has it.


class Experience(NamedTuple):
    """The learner's decisions in order of play, each linked to the next in its seat.

    A row with no successor only lends its value to the row before: it is the seat's latest decision, in a match that is
    still going or was cut off, or it is `final`, and marks a finished match. Columns that are not needed have no width.
    """

    observation: Column
    mask: Column
    action: Column
    log_probability: Column
    value: Column
    win: Column  # The expected payoff, or in a final row the payoff.
    version: Column  # The gradient steps that the acting weights had taken.
    seconds: Column  # Game time at the decision.
    reward: Column  # [rows, streams], so far: the game's, then any for the strategy's order and set.
    successor: Column  # A later row, or LAST.
    final: Column
    is_taught: Column  # Whether the match is among those that a teacher with a memory follows.
    condition: Column
    memory: Column  # Before the decision.
    features: Column  # What the heads read.
    other_view: Column  # The latest observation that the other side acted on.
    teacher_memory: Column  # The learner fills this in, and it goes along with each row that is carried over.


class ExperienceBuffer:
    def __init__(self, columns: Experience, places: int, seats: int) -> None:
        self.columns, self.rows = columns, 0
        self.latest = np.full((places, seats), LAST)  # Each seat's latest row.

    @property
    def experience(self) -> Experience:
        """It is valid until the next `carry_over`."""
        return Experience._make(column[: self.rows] for column in self.columns)

    def carry_over(self) -> None:
        """Drop every row but those that still await their successors."""
        waiting = self.latest != LAST
        rows = self.latest[waiting]
        for column in self.columns:
            column[: len(rows)] = column[rows]
        self.latest[waiting], self.rows = np.arange(len(rows)), len(rows)

    def append(self, places: np.ndarray, seats: np.ndarray, **values: Any) -> slice:
        """Add a row for each of these seats, with the values of the named columns."""
        new, previous = slice(self.rows, self.rows + len(places)), self.latest[places, seats]
        rows, linked = np.arange(new.start, new.stop), previous != LAST
        self.columns.successor[previous[linked]] = rows[linked]
        for name, value in (values | {"successor": LAST}).items():
            getattr(self.columns, name)[new] = value
        self.latest[places, seats], self.rows = rows, new.stop
        return new
