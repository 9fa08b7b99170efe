"""Where work executes: a thread for each core, and a device for gradients.

Games and acting run in compiled code without the GIL. On a CPU each thread also takes the gradient of its own part of a
batch, which keeps every core busy in the small operations that torch would not split up.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from sparring.errors import SparringError
from sparring.training.recipe import Compute

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_MOST_THREADS = 8  # With the default batch sizes, more would mostly wait for the GIL.


class Workers:
    def __init__(self, settings: Compute) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.count = settings.threads or min(cores, _MOST_THREADS)
        has_gpu = torch.cuda.is_available()
        if settings.device == "cuda" and not has_gpu:
            raise SparringError("compute.device is cuda, but torch finds no CUDA device.")
        self.device = torch.device("cuda" if has_gpu and settings.device != "cpu" else "cpu")
        self.shards = self.count if self.device.type == "cpu" else 1
        self.bfloat16 = _has_bfloat16(self.device) if settings.precision == "auto" else settings.precision == "bfloat16"
        self._pool = ThreadPoolExecutor(self.count, initializer=_prepare_thread)

    def __enter__(self) -> "Workers":
        self._torch_threads = torch.get_num_threads()
        torch.set_num_threads(1)
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        torch.set_num_threads(self._torch_threads)

    def map(self, function: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        return list(self._pool.map(function, items))


def _prepare_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Vanishing probabilities would otherwise take the processor's slow path.


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware: emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
