"""Sums and messages between machines, through `torch.distributed`. Only each machine's first worker takes part."""

import datetime
import hmac
import struct
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import ray
import torch
import torch.distributed as dist
from ray.experimental import internal_kv

from sparring.runtime.worker import NodeLost

_TO_CONNECT, _TO_ANSWER = datetime.timedelta(seconds=30), datetime.timedelta(days=1)
_BETWEEN_CHECKS = datetime.timedelta(seconds=0.25)
_FRAME, _SIGNATURE = 4096, 32  # Bytes. Most messages fit in one frame, with their length.


class Invitation(NamedTuple):
    name: str  # Of this meeting.
    secret: bytes
    rank: int
    machines: int


class _RayStore(dist.Store):
    """Machines find each other through Ray's own table, which needs no port and is behind Ray's token."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._namespace = f"sparring-{name}"

    def set(self, key: str, value: Any) -> None:
        internal_kv._internal_kv_put(key, value, namespace=self._namespace)

    def get(self, key: str) -> bytes:
        end = time.monotonic() + _TO_CONNECT.total_seconds()
        while (value := internal_kv._internal_kv_get(key, namespace=self._namespace)) is None:
            if time.monotonic() > end:
                raise RuntimeError("A machine did not come.")
            time.sleep(0.02)
        return value

    def wait(self, keys: list[str], timeout: Any = None) -> None:
        for key in keys:
            self.get(key)


class Interconnect:
    def __init__(self, invitation: Invitation, check: Callable[[], None]) -> None:
        """`check` is called now and then during a long wait. It raises NodeLost if the wait can never end."""
        name, self._secret, self._rank, self._machines = invitation
        self._store, self._check = _RayStore(name), check
        options = dist.ProcessGroupGloo._Options()  # type: ignore[attr-defined]
        # It listens on the address that Ray knows this node by, and on no other.
        options._devices = [dist.ProcessGroupGloo.create_device(hostname=ray.util.get_node_ip_address())]
        options._timeout, options._threads = _TO_CONNECT, 1
        try:
            self._gloo: Any = dist.ProcessGroupGloo(self._store, self._rank, self._machines, options)
        except RuntimeError as error:
            raise NodeLost from error

    def close(self) -> None:
        """Letting go of the group waits for any exchange that a vanished machine has left hanging."""
        held = [self.__dict__.pop("_gloo", None)]
        threading.Thread(target=held.clear, daemon=True).start()

    def add_up(self, values: np.ndarray, operation: Any = dist.ReduceOp.SUM) -> None:
        options = dist.AllreduceOptions()
        options.reduceOp, options.timeout = operation, _TO_ANSWER
        self._finish(self._gloo.allreduce([torch.from_numpy(values)], options))

    def broadcast(self, message: bytes = b"") -> bytearray:
        """The first machine gives the message, and all get it."""
        framed = self._framed(message)
        whole = framed[:_FRAME].ljust(_FRAME, b"\0")
        self._broadcast(whole)
        if (beyond := _length(whole) - _FRAME) > 0:
            self._broadcast(rest := framed[_FRAME:] or bytearray(beyond))
            whole += rest
        return self._opened(whole)

    def gather(self, message: bytes) -> list[bytearray]:
        """The first machine gets the others' messages."""
        framed, options = self._framed(message), dist.GatherOptions()
        self.add_up(longest := np.array([len(framed)]), dist.ReduceOp.MAX)
        found = [bytearray(int(longest[0])) for _ in range(self._machines if self._rank == 0 else 0)]
        options.rootRank, options.timeout = 0, _TO_ANSWER
        own = _tensor(framed.ljust(int(longest[0]), b"\0"))
        self._finish(self._gloo.gather([list(map(_tensor, found))] if found else [], [own], options))
        return list(map(self._opened, found[1:]))

    def _broadcast(self, content: bytearray) -> None:
        options = dist.BroadcastOptions()
        options.rootRank, options.timeout = 0, _TO_ANSWER
        self._finish(self._gloo.broadcast([_tensor(content)], options))

    def _framed(self, message: bytes) -> bytearray:
        """Messages are unpickled, and Gloo's connections are not authenticated. So each is signed."""
        length = struct.pack("<q", 8 + _SIGNATURE + len(message))
        return bytearray().join([length, hmac.digest(self._secret, message, "sha256"), message])

    def _opened(self, framed: bytearray) -> bytearray:
        signature, message = framed[8 : 8 + _SIGNATURE], framed[8 + _SIGNATURE : _length(framed)]
        if not hmac.compare_digest(signature, hmac.digest(self._secret, message, "sha256")):
            raise NodeLost
        return message

    def _finish(self, work: Any) -> None:
        while True:
            was_over = work.is_completed()
            try:
                work.wait(_BETWEEN_CHECKS)
                return
            except RuntimeError as error:  # It is still under way, or it has failed.
                if was_over:
                    raise NodeLost from error
            self._check()


def _length(framed: bytearray) -> int:
    return struct.unpack_from("<q", framed)[0]


def _tensor(content: bytearray) -> torch.Tensor:
    return torch.frombuffer(content, dtype=torch.uint8)
