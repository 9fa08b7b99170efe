"""Live progress on standard error: a bar in a terminal, and a line now and then in a log."""

import time
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

_SECONDS_BETWEEN_LINES = 10


class ProgressDisplay:
    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._live = Live(console=self._console, transient=True, redirect_stdout=False)
        self._phase, self._printed_at = "", time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show(self, done: float, *lines: str, phase: str = "") -> None:
        """In a log, a new phase is printed at once."""
        if self._console.is_interactive:
            self._live.start()
            self._live.update(Group(*map(Text, lines), ProgressBar(total=1, completed=done)))
        elif phase != self._phase or time.monotonic() - self._printed_at >= _SECONDS_BETWEEN_LINES:
            self._phase, self._printed_at = phase, time.monotonic()
            self._console.out(" | ".join(lines), highlight=False)
