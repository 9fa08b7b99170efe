"""The cores and the memory that this process may use."""

import contextlib
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    # Rounded down: workers that wait for each other all stall when the quota runs out.
    return max(1, min([cores, *(math.floor(quota / period + 0.25) for quota, period in quotas)]))


def usable_memory() -> int:
    """In bytes. What is free just now is left out of it, so that the same command makes the same run."""
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(limit for (limit,) in limits)])


def address_space() -> int:
    """The bytes that one process may still map, under `ulimit -v` or a cluster's scheduler."""
    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0] if hasattr(process, "rlimit") else -1
    return limit - process.memory_info().vms if limit > 0 else sys.maxsize


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in these files, for this process's control group and each above it. Version 2 has no controller."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents) if controller in controllers.split(",") else ():
            with contextlib.suppress(OSError):
                words = " ".join((_CGROUPS / controller / group / file).read_text() for file in files).split()
                if words[0].isdecimal():  # No limit is "max" or -1.
                    yield list(map(int, words))
