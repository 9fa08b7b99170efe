"""Put off Ctrl-C and termination until training can next be saved."""

import contextlib
import signal
import threading
from collections.abc import Iterator

SECONDS_BETWEEN_SAVES = 20  # Falling back on the save before then loses under a minute.


class StopRequests:
    def __init__(self) -> None:
        self.pending, self._patient = False, True

    @contextlib.contextmanager
    def deferred(self) -> Iterator[None]:
        numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        previous = {number: signal.signal(number, self._on_signal) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    @contextlib.contextmanager
    def immediate(self) -> Iterator[None]:
        self._patient = False
        try:
            if self.pending:
                raise KeyboardInterrupt
            yield
        finally:
            self._patient = True

    def _on_signal(self, *_: object) -> None:
        self.pending = True
        if not self._patient:
            raise KeyboardInterrupt
