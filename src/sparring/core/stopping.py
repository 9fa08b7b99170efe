"""Ctrl-C, SIGTERM and a closed terminal all ask a command to stop. It keeps what it has finished, and says so.

A request raises KeyboardInterrupt at once, except inside `deferred`. Pressing Ctrl-C again stops even there.
"""

import _thread
import contextlib
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from sparring.core.errors import SparringError

NOTHING_KEPT = "Nothing was written."
_SECONDS_TO_INSIST = 1.0  # `timeout` and some shells send one signal twice.


class Stopped(KeyboardInterrupt):
    """Its message says what was kept. `partial` is the result of the part that was finished, if there is one."""

    def __init__(self, kept: str = NOTHING_KEPT, partial: Any = None) -> None:
        super().__init__(kept)
        self.partial = partial


@dataclass
class _Requests:
    first_at: float | None = None
    is_deferred: bool = False
    pass_on: Callable[[], None] | None = None
    depth: int = 0


_requests = _Requests()


def is_requested() -> bool:
    return _requests.first_at is not None


def request() -> None:
    """For a worker, which hears of a stop from its parent."""
    _requests.first_at = time.monotonic()


def _on_signal(number: int, _: object) -> None:
    if _requests.first_at is None:
        request()
        if _requests.pass_on:
            _requests.pass_on()
        if not _requests.is_deferred:
            raise KeyboardInterrupt
    elif number == signal.SIGINT and time.monotonic() - _requests.first_at > _SECONDS_TO_INSIST:
        raise KeyboardInterrupt


def _signals() -> list[int]:
    hang_up = getattr(signal, "SIGHUP", None)
    is_heeded = hang_up is not None and signal.getsignal(hang_up) != signal.SIG_IGN  # As `nohup` leaves it.
    return [signal.SIGINT, signal.SIGTERM, *([hang_up] if hang_up and is_heeded else [])]


@contextlib.contextmanager
def _installed() -> Iterator[None]:
    handlers, hook = {number: signal.signal(number, _on_signal) for number in _signals()}, sys.unraisablehook

    def ask_again(lost: Any) -> None:
        """Python drops an exception that is raised in a destructor, or in a callback of the compiler."""
        if not issubclass(lost.exc_type, KeyboardInterrupt):
            return hook(lost)
        _requests.first_at = None
        threading.Timer(0.05, _thread.interrupt_main).start()

    sys.unraisablehook = ask_again
    try:
        yield
    finally:
        sys.unraisablehook, _requests.first_at = hook, None
        for number, handler in handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


@contextlib.contextmanager
def _handling(is_deferred: bool, pass_on: Callable[[], None] | None = None) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    outer = _requests.is_deferred, _requests.pass_on, _requests.depth
    with contextlib.nullcontext() if _requests.depth else _installed():
        _requests.is_deferred, _requests.pass_on, _requests.depth = is_deferred, pass_on, _requests.depth + 1
        try:
            yield
        finally:
            _requests.is_deferred, _requests.pass_on, _requests.depth = outer


@contextlib.contextmanager
def deferred(pass_on: Callable[[], None] | None = None) -> Iterator[None]:
    """A request takes effect when the block ends. Long work inside should ask `is_requested` now and then.

    `pass_on` is called when a request arrives.
    """
    is_new = not is_requested()
    with _handling(True, pass_on):
        yield
        if is_new and is_requested():
            raise KeyboardInterrupt


@contextlib.contextmanager
def on_stop(keep: Callable[[], Stopped] = Stopped) -> Iterator[None]:
    """If the block is stopped, call `keep` undisturbed, and raise what it returns."""
    with _handling(False):
        try:
            yield
        except (Stopped, SparringError, OSError):
            raise
        except BaseException as error:
            # Compiled code and half-done imports turn a KeyboardInterrupt into other errors.
            if not (isinstance(error, KeyboardInterrupt) or is_requested()):
                raise
            with _handling(True):
                raise keep() from None
