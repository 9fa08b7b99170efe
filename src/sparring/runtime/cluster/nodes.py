"""The driver's view of the other machines, as they come and go. Ray starts and watches them."""

import itertools
import logging
import secrets
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sparring.core.errors import SparringError
from sparring.core.user_code import describe
from sparring.runtime.cluster.interconnect import Interconnect, Invitation
from sparring.runtime.cluster.node import Node
from sparring.runtime.cluster.sources import runtime_env
from sparring.runtime.machine import Machine, WorkerDied
from sparring.runtime.messages import pack
from sparring.runtime.placement import Placement
from sparring.runtime.settings import Compute
from sparring.runtime.worker import Command, NodeLost

_SECONDS_BETWEEN_LOOKS = 2.0
_SECONDS_TO_START = 60.0  # A node that takes longer joins later.
_MOST_DEATHS = 3  # On one node, which is then left out.
_MOST_FAILED_MEETINGS = 3
_log = logging.getLogger(__name__)


class _Offer(NamedTuple):
    address: str
    cpus: int
    gpus: int


@dataclass
class _Member:
    offer: _Offer
    actor: Any
    call: ray.ObjectRef | None  # Its `start` or its `serve`, while that is running.
    workers: int
    is_ready: bool = False
    is_serving: bool = False


class Nodes:
    def __init__(self, settings: Compute, here: Placement, *, in_halves: bool) -> None:
        """`here` is what this machine could run. With `in_halves`, half of that goes to a second node on it."""
        self._has_gpu, self._own_id = here.has_gpu, ray.get_runtime_context().get_node_id()
        self._settings = settings.model_copy(update={"device": here.devices[0].partition(":")[0]})
        self._other_half = len(here.devices) // 2 if in_halves and not here.has_gpu else 0
        own = next(node["Resources"] for node in ray.nodes() if node["NodeID"] == self._own_id)
        allowed = len(here.devices) if in_halves or here.has_gpu else int(own.get("CPU", 0))
        self.here = here.at_most(allowed - self._other_half)
        self._members: dict[str, _Member] = {}
        self._deaths: Counter[str] = Counter()
        self._room: float = 0
        self._meeting, self._looked_at, self._failed_meetings = "", time.monotonic(), 0
        self._network: Interconnect | None = None

    def _offers(self) -> dict[str, _Offer]:
        offers = {
            node["NodeID"]: _Offer(
                node["NodeManagerAddress"], *(int(node["Resources"].get(k, 0)) for k in ("CPU", "GPU"))
            )
            for node in ray.nodes()
            if node["Alive"] and self._deaths[node["NodeID"]] < _MOST_DEATHS
        }
        if own := offers.pop(self._own_id, None):
            offers[self._own_id] = own._replace(cpus=self._other_half, gpus=0)
        return {name: offer for name, offer in offers.items() if self._workers_in(offer)}

    def _workers_in(self, offer: _Offer) -> int:
        cores = min(offer.cpus, self._settings.threads or offer.cpus)
        return min(cores, offer.gpus) if self._has_gpu else cores

    def workers_on_offer(self) -> int:
        return sum(map(self._workers_in, self._offers().values()))

    def started(self, most_workers: int | None) -> Self:
        self._room = float("inf") if most_workers is None else most_workers
        self._recruit([])
        if calls := [member.call for member in self._members.values()]:
            ray.wait(calls, num_returns=len(calls), timeout=_SECONDS_TO_START)
        return self

    def _recruit(self, builds: list[Command]) -> None:
        for name, offer in self._offers().items():
            room = self._room - sum(member.workers for member in self._members.values())
            if name not in self._members and (workers := int(min(room, self._workers_in(offer)))) > 0:
                actor: Any = (
                    ray.remote(Node)
                    .options(
                        num_cpus=0,  # Its workers are processes of its own, and it must not wait for others' tasks.
                        num_gpus=offer.gpus * self._has_gpu,
                        max_concurrency=2,
                        scheduling_strategy=NodeAffinitySchedulingStrategy(name, soft=False),
                        enable_task_events=False,
                        runtime_env=runtime_env(),
                    )
                    .remote()
                )
                call = actor.start.remote(self._settings, offer.cpus, workers, list(map(pack, builds)))
                self._members[name] = _Member(offer, actor, call, workers)

    def have_changed(self, builds: list[Command]) -> bool:
        """Whether a node has been lost or is ready to join. A new one first rehearses the `builds`."""
        if time.monotonic() - self._looked_at < _SECONDS_BETWEEN_LOOKS:
            return False
        self._looked_at = time.monotonic()
        has_lost = self._collect(0)
        self._recruit(builds)
        return has_lost or any(member.is_ready and not member.is_serving for member in self._members.values())

    def _collect(self, seconds: float | None, only_serving: bool = False) -> bool:
        """Take note of the calls that have ended. Returns whether one of them was serving."""
        calls = {m.call: name for name, m in self._members.items() if m.call and (m.is_serving or not only_serving)}
        has_lost = False
        for call in ray.wait(list(calls), num_returns=len(calls), timeout=seconds)[0] if calls else ():
            member = self._members[calls[call]]
            has_lost |= member.is_serving
            try:
                member.workers = ray.get(call) or member.workers
                member.call, member.is_ready, member.is_serving = None, True, False
            except RayError as error:
                _raise_if_ours(error)
                _log.warning("The workers on %s were lost. Training goes on without them.", member.offer.address)
                self._deaths[calls[call]] += 1
                ray.kill(self._members.pop(calls[call]).actor)
        return has_lost

    def _check(self) -> None:
        if self._collect(0):
            raise NodeLost

    def connect(self, machine: Machine) -> None:
        """End the present meeting, and link `machine` to all the nodes that are ready."""
        self._adjourn()
        self._collect(None, only_serving=True)
        self._collect(0)
        ready = [member for member in self._members.values() if member.is_ready]
        *firsts, workers = itertools.accumulate([machine.size, *(member.workers for member in ready)])
        if ready:
            self._meeting = secrets.token_hex(8)
            invitation = Invitation(self._meeting, secrets.token_bytes(), 0, 1 + len(ready))
            for rank, (member, first) in enumerate(zip(ready, firsts, strict=True), 1):
                member.call = member.actor.serve.remote(invitation._replace(rank=rank), first, workers)
                member.is_serving = True
            self._failed_meetings += 1
            if self._failed_meetings > _MOST_FAILED_MEETINGS:
                raise SparringError("The cluster's nodes cannot connect to each other. Is a firewall between them?")
            self._network, self._failed_meetings = Interconnect(invitation, self._check), 0
        machine.join(self._network, 0, workers)

    def _adjourn(self) -> None:
        if self._network:
            self._network.close()
        self._network = None
        for member in self._members.values():
            if member.is_serving:
                member.actor.dismiss.remote(self._meeting)

    def close(self) -> None:
        self._adjourn()
        while self._members:
            ray.kill(self._members.popitem()[1].actor)


def _raise_if_ours(error: RayError) -> None:
    """A fault in the game or in training would only happen again. Anything else is a process or a node that died."""
    cause = error.cause if isinstance(error, RayTaskError) else error
    if not isinstance(cause, RayError | WorkerDied):
        raise SparringError(str(cause) if isinstance(cause, SparringError) else f"On the cluster: {describe(cause)}.")
