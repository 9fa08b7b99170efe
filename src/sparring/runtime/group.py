"""The one way that work is executed: every worker holds a replica of an object, and all take each call together.

The calling process is the first worker. A call is broadcast once, replicas exchange sums among themselves while they
work, and their answers are merged on the way back. So nothing is ordered worker by worker.
"""

import functools
import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

from sparring.core.peers import Peers
from sparring.runtime.machine import Machine
from sparring.runtime.messages import pack, unpack
from sparring.runtime.placement import Placement
from sparring.runtime.threads import one_thread_each
from sparring.runtime.worker import Command, NodeLost, Worker

if TYPE_CHECKING:
    from sparring.runtime.cluster.nodes import Nodes

Kind = TypeVar("Kind")
Answer = TypeVar("Answer")


class _Key(NamedTuple):
    """Stands for a replica among the arguments that another is built from."""

    number: int


class Group:
    def __init__(self, placement: Placement) -> None:
        self.placement = placement
        self._machine = Machine(placement.devices, placement.cores)
        self._nodes: Nodes | None = None
        self._builds: dict[int, Command] = {}
        self._numbers = itertools.count()

    def __enter__(self) -> Self:
        self._one_thread = one_thread_each()
        return self

    def __exit__(self, *_: object) -> None:
        self._close()
        self._one_thread.restore_original_limits()

    @property
    def count(self) -> int:
        return self._machine.count

    @property
    def is_one_process(self) -> bool:
        """Now and later."""
        return self.count == 1 and self.placement.cores == 1 and self._nodes is None

    def ask_to_stop(self) -> None:
        self._machine.ask_to_stop()

    def spread_over(self, nodes: "Nodes") -> None:
        """From now on, use these other machines too, as they come and go."""
        self._nodes = nodes
        self._regroup()

    def shrink_to_one(self) -> None:
        """For work that cannot be sent to another process. The replicas are dropped."""
        self._close()
        self.placement = Placement(self.placement.devices[:1])
        self._machine, self._nodes, self._builds = Machine(*self.placement), None, {}

    def replicate(self, build: Callable[..., Kind], *arguments: Any) -> "Replicas[Kind]":
        """Have each worker keep `build(peers, *arguments)`. For `Replicas` among the arguments, it gets its own.

        A replica that changes has `state()` and `restore(state)`, by which a new group takes over from the first.
        """
        key = _Key(next(self._numbers))
        command = Command(_build, (key, build, *(a.key if isinstance(a, Replicas) else a for a in arguments)), any)
        self.run(command)
        self._builds[key.number] = command
        return Replicas(self, key)

    def local(self, key: _Key) -> Any:
        return self._machine.replicas[key.number]

    def drop(self, key: _Key) -> None:
        self.run(Command(_drop, (key,)))
        del self._builds[key.number]

    def run(self, command: Command) -> Any:
        """If a node is lost meanwhile, the others carry out the command again."""
        while True:
            if self._nodes and self._nodes.have_changed(list(self._builds.values())):
                self._regroup()
            try:
                return self._run_once(command)
            except NodeLost:
                self._regroup()

    def _run_once(self, command: Command) -> Any:
        if (network := self._machine.network) is None:
            return self._machine.run(command)
        message = network.broadcast(pack(command))
        answer = self._machine.run(command, message)
        return command.merge([answer, *map(unpack, network.gather(b""))]) if command.merge else answer

    def _regroup(self) -> None:
        """Every step that the first worker took was a whole one, so its replicas are sound whenever a node is lost."""
        assert self._nodes is not None
        states = {n: replica.state() for n, replica in self._machine.replicas.items() if hasattr(replica, "restore")}
        while True:
            try:
                self._nodes.connect(self._machine)
                for number, build in self._builds.items():
                    self._run_once(build)
                    if number in states:
                        self._run_once(Command(_restore, (_Key(number), states[number]), any))
                return
            except NodeLost:
                continue

    def _close(self) -> None:
        self._machine.close()
        if self._nodes:
            self._nodes.close()


class Replicas(Generic[Kind]):
    def __init__(self, group: Group, key: _Key) -> None:
        self.group, self.key = group, key

    @property
    def local(self) -> Kind:
        """The first worker's."""
        return self.group.local(self.key)

    def call(
        self, method: Callable[..., Answer], *arguments: Any, merge: Callable[[list[Answer]], Answer] | None = None
    ) -> Answer:
        """`method(replica, *arguments)` on every worker. Returns the merged answers, or else the first worker's."""
        return self.group.run(Command(_call, (self.key, method, *arguments), merge))

    def map(self, function: Callable[[Kind, Any], Answer], items: list[Any]) -> list[Answer]:
        """`function(replica, item)` for each item, spread over the workers."""
        found = self.group.run(Command(_map, (self.key, function, items), united))
        return [found[number] for number in range(len(items))]

    def drop(self) -> None:
        self.group.drop(self.key)


def united(parts: list[dict[Any, Any]]) -> dict[Any, Any]:
    return functools.reduce(lambda whole, part: whole.__ior__(part), parts)


def as_given(_: Peers, content: Kind) -> Kind:
    """For a replica that is just a copy."""
    return content


def _build(worker: Worker, key: _Key, build: Callable[..., Any], *arguments: Any) -> None:
    own = (worker.replicas[argument.number] if isinstance(argument, _Key) else argument for argument in arguments)
    worker.replicas[key.number] = build(worker, *own)


def _drop(worker: Worker, key: _Key) -> None:
    worker.replicas.pop(key.number, None)


def _restore(worker: Worker, key: _Key, state: Any) -> None:
    worker.replicas[key.number].restore(state)


def _call(worker: Worker, key: _Key, method: Callable[..., Any], *arguments: Any) -> Any:
    return method(worker.replicas[key.number], *arguments)


def _map(worker: Worker, key: _Key, function: Callable[[Any, Any], Any], items: list[Any]) -> dict[int, Any]:
    return {n: function(worker.replicas[key.number], items[n]) for n in range(worker.rank, len(items), worker.count)}
