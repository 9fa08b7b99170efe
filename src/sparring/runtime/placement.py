"""How many workers a machine runs, and on which devices."""

import sys
from typing import NamedTuple, Self

from sparring.core.errors import SparringError
from sparring.runtime.resources import address_space, usable_cores, usable_memory
from sparring.runtime.settings import Compute

WORKER_BYTES = 600 << 20  # With torch, compiled games and the default network.
_MOST_OF_MEMORY = 0.8


class Placement(NamedTuple):
    devices: tuple[str, ...]  # One for each worker, as torch names them.
    cores: int = 1  # For each.

    @property
    def has_gpu(self) -> bool:
        return self.devices[0] != "cpu"

    def at_most(self, workers: int) -> Self:
        return self._replace(devices=self.devices[: max(1, workers)])


def check_memory(needed: int, setting: str) -> None:
    """`needed` is in bytes, for one worker, and `setting` is what accounts for most of them."""
    if needed > (room := min(usable_memory(), address_space())):
        raise SparringError(
            f"These settings need about {needed / 1e9:,.1f} GB of memory, and there are {room / 1e9:,.1f}. "
            f"Lower {setting}."
        )


def cores_for(settings: Compute, bytes_each: int = WORKER_BYTES) -> int:
    return settings.threads or max(1, min(usable_cores(), int(_MOST_OF_MEMORY * usable_memory() / bytes_each)))


def place(
    settings: Compute, *, bytes_each: int = WORKER_BYTES, most_cores: int = sys.maxsize, wants_gpu: bool = False
) -> Placement:
    """A worker on each core; or one on each GPU, with a share of the cores. `wants_gpu` decides for `auto`."""
    cores = min(cores_for(settings, bytes_each), most_cores)
    gpus = _gpus(settings.device) if settings.device != "cpu" and (settings.device != "auto" or wants_gpu) else []
    return Placement(tuple(gpus[:cores]), max(1, cores // len(gpus))) if gpus else Placement(("cpu",) * cores)


def _gpus(kind: str) -> list[str]:
    """MPS is used only when asked for."""
    import torch

    if kind == "mps":
        found = ["mps"] * torch.backends.mps.is_available()
    else:
        found = [f"cuda:{number}" for number in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)]
    if not found and kind != "auto":
        raise SparringError(f"compute.device is {kind}, but torch finds no {kind.upper()} device.")
    return found
