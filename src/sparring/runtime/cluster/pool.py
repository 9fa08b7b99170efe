"""Keep a rollout worker on each core of each node, as nodes and workers come and go."""

import itertools
import logging
import threading
import time
from collections import Counter
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sparring.core.errors import SparringError
from sparring.core.user_code import describe
from sparring.runtime.cluster.worker import RolloutWorker

Handle = Any
_SECONDS_BETWEEN_LOOKS = 1.0
_log = logging.getLogger(__name__)


def actor_of(kind: type, **options: Any) -> Any:
    """Without the record of every call that Ray would keep for its dashboard."""
    return ray.remote(kind).options(enable_task_events=False, **options)


def live_nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]


def raise_if_ours(error: RayError) -> None:
    """A fault in the game or in training would only happen again. Anything else is a process or a node that died."""
    cause = error.cause if isinstance(error, RayTaskError) else error
    if not isinstance(cause, RayError):
        raise SparringError(str(cause) if isinstance(cause, SparringError) else f"On the cluster: {describe(cause)}.")


class Pool:
    def __init__(self, most: int, *preparation: Any) -> None:
        self._most, self._preparation = most, [ray.put(part) for part in preparation]
        self._nodes: dict[Handle, str] = {}
        self._preparing: dict[ray.ObjectRef, Handle] = {}
        self._numbers, self._lock, self._looked_at = itertools.count(), threading.Lock(), -_SECONDS_BETWEEN_LOOKS

    def wait_for_the_first(self) -> None:
        """All that can start at once, or else the first to join."""
        if not self.ready() and not self._preparing:
            _log.warning("The cluster has no CPUs. Waiting for a node that has some.")
        while not self.ready():
            time.sleep(0.1)
        ray.wait(list(self._preparing), num_returns=len(self._preparing), timeout=10)
        self._looked_at = -_SECONDS_BETWEEN_LOOKS

    def ready(self) -> list[Handle]:
        with self._lock:
            if time.monotonic() - self._looked_at >= _SECONDS_BETWEEN_LOOKS:
                self._looked_at = time.monotonic()
                self._look()
            preparing = set(self._preparing.values())
            return [worker for worker in self._nodes if worker not in preparing]

    def lose(self, worker: Handle) -> None:
        with self._lock:
            if self._nodes.pop(worker, None):
                _log.warning("A rollout worker was lost. Training goes on with the other %d.", len(self._nodes))
                ray.kill(worker)

    def close(self) -> None:
        with self._lock:
            self._most = 0
            for worker in self._nodes:
                ray.kill(worker)
            self._nodes.clear()

    def _look(self) -> None:
        for done in ray.wait(list(self._preparing), num_returns=len(self._preparing), timeout=0)[0]:
            worker = self._preparing.pop(done)
            try:
                ray.get(done)
            except RayError as error:
                raise_if_ours(error)
                self._nodes.pop(worker, None)
        busy = Counter(self._nodes.values())
        for node in live_nodes():
            place = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
            for _ in range(
                min(int(node["Resources"].get("CPU", 0)) - busy[node["NodeID"]], self._most - len(self._nodes))
            ):
                worker = actor_of(RolloutWorker, num_cpus=1, scheduling_strategy=place).remote(next(self._numbers))
                self._nodes[worker] = node["NodeID"]
                self._preparing[worker.prepare.remote(*self._preparation)] = worker
