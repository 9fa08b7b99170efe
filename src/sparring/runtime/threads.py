"""A thread for each core, for work that waits on an engine or runs in compiled code, without the GIL."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, TypeVar

from threadpoolctl import threadpool_limits

from sparring.runtime.resources import usable_cores

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_MOST_THREADS = 8  # More would mostly wait for the GIL.


def one_thread_each() -> Any:
    """Matrix products in acting are small. Split among threads, they are far slower as soon as a core is busy."""
    return threadpool_limits(1, user_api="blas")


class Threads:
    def __init__(self, cores: int | None = None) -> None:
        self.count = min(cores or usable_cores(), _MOST_THREADS)
        self._pool = ThreadPoolExecutor(self.count)

    def __enter__(self) -> Self:
        self._one_each = one_thread_each()
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._one_each.restore_original_limits()

    def map(self, function: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        return list(self.as_they_come(function, items))

    def as_they_come(self, function: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
        """In the items' order."""
        return self._pool.map(function, items)
