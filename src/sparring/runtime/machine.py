"""The workers of one machine. The first is this process, and leads the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.files import remove
from sparring.runtime.messages import pack, unpack
from sparring.runtime.processes import Child
from sparring.runtime.shared_memory import SharedMemory, new_block
from sparring.runtime.worker import Command, NodeLost, Worker


class WorkerDied(SparringError):
    """It was killed or it crashed, and left no error of its own."""


class Machine(Worker):
    def __init__(self, devices: Sequence[str], cores: int = 1) -> None:
        """There is a worker for each device, with this many cores each."""
        self.size = len(devices)
        self.network: Any = None  # To other machines: see `cluster.interconnect`.
        self._block = new_block(self.size) if self.size > 1 else None
        memory = SharedMemory(self._block, 0, self.size, self._check) if self._block else None
        super().__init__(memory, 0, self.size, devices[0], cores)
        self._children, self._have_met = [Child("sparring.runtime.worker:serve") for _ in devices[1:]], False
        for place, child in enumerate(self._children, 1):
            child.send((self._block, place, self.size, devices[place], cores))

    def close(self) -> None:
        for child in self._children:
            child.stop()
        self.replicas.clear()
        if self._block:
            remove(self._block)

    def ask_to_stop(self) -> None:
        for child in self._children:
            child.ask_to_stop()

    def run(self, command: Command, message: bytes | bytearray | None = None) -> Any:
        """Have every worker here carry out a command. `message` is the command, if it has been packed already."""
        function, arguments, merge = command
        if self._memory is None:
            return function(self, *arguments)
        if not self._have_met:
            self._memory.meet()
            self._have_met = True
        self._memory.broadcast(message or pack(command))
        answer = function(self, *arguments)
        return merge([answer, *map(unpack, self._memory.gather(None))]) if merge else answer

    def join(self, network: Any, first_rank: int = 0, count: int | None = None) -> None:
        self.network = network
        self.run(Command(Worker.renumber, (first_rank, count or self.size)))

    def _add_other_machines(self, values: np.ndarray) -> bool:
        assert self.network is not None
        try:
            self.network.add_up(values)
        except NodeLost:
            return False
        return True

    def _check(self) -> None:
        for child in self._children:
            if fate := child.fate():
                try:
                    is_for_the_user, problem, details = child.receive()
                except EOFError:
                    raise WorkerDied(
                        f"A worker process died ({fate}). If memory ran out, ask for fewer with compute.threads."
                    ) from None
                raise SparringError(problem) if is_for_the_user else RuntimeError(f"In a worker process:\n{details}")
