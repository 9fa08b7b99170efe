"""A worker: one process that holds replicas, and carries out the same commands as every other worker."""

import contextlib
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.files import remove
from sparring.core.peers import Peers
from sparring.runtime.messages import pack, unpack
from sparring.runtime.processes import Parent
from sparring.runtime.shared_memory import SharedMemory

_LONGEST = 1500  # Characters. The parent reads of an error only after this process has ended, so it must fit in a pipe.


class NodeLost(Exception):
    """Another machine of the cluster has stopped answering. The command in hand is abandoned."""


class Command(NamedTuple):
    function: Callable[..., Any]  # Takes the worker, then the arguments.
    arguments: tuple[Any, ...] = ()
    merge: Callable[[list[Any]], Any] | None = None  # Makes one answer of several. Without it, none is sent back.


class Worker(Peers):
    def __init__(self, memory: SharedMemory | None, place: int, neighbours: int, device: str, cores: int) -> None:
        """It is number `place` among `neighbours` workers on its machine."""
        self._memory, self._place, self._neighbours = memory, place, neighbours
        self.rank, self.count, self.device, self.cores = place, neighbours, device, cores
        self.replicas: dict[int, Any] = {}

    def renumber(self, first_rank: int, count: int) -> None:
        self.rank, self.count = first_rank + self._place, count

    def add_up(self, values: np.ndarray) -> np.ndarray:
        onward = self._add_other_machines if self.count > self._neighbours else None
        if not (self._memory.add_up(values, onward) if self._memory else onward is None or onward(values)):
            raise NodeLost
        return values

    def _add_other_machines(self, values: np.ndarray) -> bool:
        raise NotImplementedError("Only a machine's first worker is on the network.")


def serve(parent: Parent) -> None:
    """The life of every worker but a machine's first. If it fails, its last word to its parent is the error."""
    block, place, neighbours, device, cores = parent.receive()
    memory = SharedMemory(block, place, neighbours, lambda: None)
    worker = Worker(memory, place, neighbours, device, cores)
    try:
        memory.meet()
        remove(block)
        while True:
            function, arguments, merge = unpack(memory.broadcast(None))
            with contextlib.suppress(NodeLost):
                answer = function(worker, *arguments)
                if merge:
                    memory.gather(pack(answer))
    except Exception as error:
        parent.send((isinstance(error, SparringError), str(error)[:_LONGEST], traceback.format_exc()[-_LONGEST:]))
