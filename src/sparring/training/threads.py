"""A thread for each core. Games and acting mostly run in compiled code, without the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

from sparring.games.processes import usable_cores

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_MOST_THREADS = 8  # With the default batch sizes, more would mostly wait for the GIL.


class Threads:
    def __init__(self, count: int | None = None, prepare: Callable[[], None] | None = None) -> None:
        self.count = count or min(usable_cores(), _MOST_THREADS)
        self._pool = ThreadPoolExecutor(self.count, initializer=prepare)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def map(self, function: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        return list(self._pool.map(function, items))
