"""Where a network's tensors are, and in what precision its dense layers run."""

import contextlib
import re
from collections.abc import Iterator
from typing import NamedTuple, Self

import torch
from llvmlite.binding import get_host_cpu_features

from sparring.core.errors import SparringError


class Device(NamedTuple):
    place: torch.device
    bfloat16: bool = False

    @classmethod
    def named(cls, name: str, precision: str) -> Self:
        place = torch.device(name)
        return cls(place, _has_bfloat16(place) if precision == "auto" else precision == "bfloat16")


def _has_bfloat16(place: torch.device) -> bool:
    """In hardware: emulated, it is slower than float32."""
    if place.type == "cuda":
        return torch.cuda.get_device_capability(place)[0] >= 8
    return place.type == "cpu" and bool(get_host_cpu_features().get("avx512bf16"))


def use_one_core() -> None:
    """Each core has a worker of its own. Vanishing probabilities are flushed to 0, or they take a slow path."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    # Once it has freed a block this large, glibc keeps smaller ones, rather than mapping each batch's afresh.
    torch.empty(30 << 20, dtype=torch.uint8)


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """For small batches. Split among threads, they are many times slower as soon as a core is busy."""
    if (threads := torch.get_num_threads()) == 1:  # Setting it would empty torch's cache of convolutions.
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextlib.contextmanager
def torch_restored() -> Iterator[None]:
    """Undo `use_one_core` afterwards, since the first worker is the user's own process."""
    threads = torch.get_num_threads()
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


@contextlib.contextmanager
def memory_blamed_on(settings: str) -> Iterator[None]:
    """On the cores, torch reports a failed allocation as a plain RuntimeError."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError) or re.search("can't allocate memory|out of memory|MemoryError", str(error)):
            raise SparringError(f"Memory ran out. Lower {settings}.") from error
        raise
