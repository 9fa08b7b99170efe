"""On first use, let a second core compile the kernels that a command comes to last."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from sparring.core import jit
from sparring.runtime.processes import Child, Parent
from sparring.runtime.resources import usable_cores


@contextlib.contextmanager
def compiling_ahead(work: Callable[[], None], last_kernel: Any) -> Iterator[None]:
    """Call `work` in another process, unless the last kernel that it compiles is in the cache. Nothing waits for it."""
    if jit.is_cached(last_kernel) or usable_cores() < 2:
        yield
        return
    child = Child(f"{__name__}:serve")
    try:
        child.send(work)
        yield
    finally:
        child.stop()


def serve(parent: Parent) -> None:
    parent.receive()()
