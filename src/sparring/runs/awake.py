"""A clock that stands still while the computer sleeps or the process is suspended.

Systems differ in whether their own clocks do. So a thread reads this one often, and a long gap is not counted.
"""

import functools
import threading
import time

_BEAT, _LONGEST_GAP = 0.25, 2.0


class _Clock:
    def __init__(self) -> None:
        self._lock, self._read_at, self._seconds = threading.Lock(), time.monotonic(), 0.0
        threading.Thread(target=self._beat, daemon=True).start()

    def _beat(self) -> None:
        while True:
            time.sleep(_BEAT)
            self.read()

    def read(self) -> float:
        with self._lock:
            now = time.monotonic()
            gap, self._read_at = now - self._read_at, now
            self._seconds += gap if gap < _LONGEST_GAP else _BEAT
            return self._seconds


_clock = functools.cache(_Clock)


def awake_seconds() -> float:
    return _clock().read()
