"""Sums and messages between the workers of one machine. All make the same calls in the same order.

This stands in for `torch.distributed` inside a machine, where it is several times faster (see docs/results/speed.md).
"""

import contextlib
import mmap
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from sparring.core.files import remove
from sparring.core.jit import fence, kernel

_SLOT_BYTES = 1 << 21
_LINE = 16  # Of int64. Each worker writes to a cache line of its own.
_ARRIVALS, _LENGTH, _PROBLEM = range(3)
_IN_MEMORY = Path("/dev/shm")
_EAGER_SECONDS, _LONGEST_NAP, _SECONDS_BETWEEN_CHECKS = 1e-3, 4e-3, 0.05
_give_way = getattr(os, "sched_yield", lambda: time.sleep(0))


def _size(count: int) -> int:
    return count * _LINE * 8 + (count + 1) * _SLOT_BYTES


def new_block(count: int) -> Path:
    """A file that only this user can read. A container's /dev/shm may be too small for it."""
    fits = os.access(_IN_MEMORY, os.W_OK) and shutil.disk_usage(_IN_MEMORY).free > 1.5 * _size(count)
    with tempfile.NamedTemporaryFile(prefix="sparring-", dir=_IN_MEMORY if fits else None, delete=False) as file:
        file.truncate(_size(count))
    return Path(file.name)


def _mapped(path: Path, access: int) -> mmap.mmap:
    with path.open("r+b") as file:
        return mmap.mmap(file.fileno(), 0, access=access)


class SharedMemory:
    def __init__(self, block: Path, rank: int, count: int, check: Callable[[], None]) -> None:
        """`check` is called now and then during a long wait. It raises if the wait can never end."""
        self._rank, self._count, self._check = rank, count, check
        whole = np.frombuffer(_mapped(block, mmap.ACCESS_WRITE), np.uint8)
        self._lines = whole[: count * _LINE * 8].view(np.int64).reshape(count, _LINE)
        self._slots = whole[count * _LINE * 8 :].reshape(count + 1, _SLOT_BYTES)  # The last is for a sum.

    def meet(self) -> None:
        """Wait for the others: eagerly at first, but always giving way, since one of them may need this core."""
        _arrive(self._lines, self._rank)
        began = checked = time.perf_counter()
        while not _all_arrived(self._lines, self._rank):
            now = time.perf_counter()
            _give_way() if now - began < _EAGER_SECONDS else time.sleep(min((now - began) / 32, _LONGEST_NAP))
            if now - checked > _SECONDS_BETWEEN_CHECKS:
                checked = now
                self._check()

    def add_up(self, values: np.ndarray, onward: Callable[[np.ndarray], bool] | None = None) -> bool:
        """Each worker sums one slice of everyone's values, in the same order, so all get the same bits.

        With `onward`, the first worker then adds other machines' sums in place. If that fails, this returns False.
        """
        slots = self._slots.view(values.dtype)
        for start in range(0, len(values), slots.shape[1]):
            part = values[start : start + slots.shape[1]]
            low, high = (len(part) * rank // self._count for rank in (self._rank, self._rank + 1))
            slots[self._rank, : len(part)] = part
            self.meet()
            np.add.reduce(slots[:-1, low:high], out=slots[-1, low:high])
            self.meet()
            if onward:
                if self._rank == 0:
                    self._lines[0, _PROBLEM] = not onward(slots[-1, : len(part)])
                self.meet()
                if self._lines[0, _PROBLEM]:
                    return False
            part[:] = slots[-1, : len(part)]
        return True

    def broadcast(self, message: bytes | bytearray | None) -> Any:
        """The first worker gives the message, and the others get it."""
        return next(iter(self._exchange(message, range(0 if self._rank == 0 else 1))), None)

    def gather(self, message: bytes | None) -> list[Any]:
        """The first worker gives nothing, and gets the others' messages."""
        return self._exchange(message, range(1, self._count if self._rank == 0 else 1))

    def _exchange(self, message: bytes | bytearray | None, senders: range) -> list[Any]:
        with contextlib.ExitStack() as stack:
            if message is not None:
                is_large = len(message) > _SLOT_BYTES
                if is_large:  # The slot then holds a file's name, and the length is negative.
                    with tempfile.NamedTemporaryFile(prefix="sparring-", delete=False) as file:
                        stack.callback(remove, Path(file.name))
                        file.write(message)
                    message = os.fsencode(file.name)
                self._slots[self._rank, : len(message)] = np.frombuffer(message, np.uint8)
                self._lines[self._rank, _LENGTH] = -len(message) if is_large else len(message)
            self.meet()
            received = [self._read(sender) for sender in senders]
            self.meet()
        return received

    def _read(self, sender: int) -> Any:
        length = int(self._lines[sender, _LENGTH])
        content = self._slots[sender, : abs(length)]
        return content.copy() if length >= 0 else _mapped(Path(os.fsdecode(content.tobytes())), mmap.ACCESS_COPY)


@kernel
def _arrive(lines: np.ndarray, rank: int) -> None:
    fence()
    lines[rank, _ARRIVALS] += 1


@kernel
def _all_arrived(lines: np.ndarray, rank: int) -> bool:
    for other in range(len(lines)):
        if lines[other, _ARRIVALS] < lines[rank, _ARRIVALS]:
            return False
    fence()
    return True
