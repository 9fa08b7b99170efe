"""The Ray actor that leads one other machine's workers."""

import threading

from sparring.runtime.cluster.interconnect import Interconnect, Invitation
from sparring.runtime.machine import Machine
from sparring.runtime.messages import pack, unpack
from sparring.runtime.placement import place
from sparring.runtime.settings import Compute
from sparring.runtime.threads import one_thread_each
from sparring.runtime.worker import NodeLost


class Node:
    """It takes two calls at once, so that `dismiss` can end `serve`."""

    def __init__(self) -> None:
        self._dismissed: set[str] = set()
        self._one_at_a_time = threading.Lock()

    def start(self, settings: Compute, cpus: int, most: int, rehearsal: list[bytes]) -> int:
        """Returns its number of workers, once they have compiled by building the run's replicas among themselves."""
        self._one_thread = one_thread_each()
        placement = place(settings, most_cores=cpus).at_most(most)
        self._machine = Machine(placement.devices, placement.cores)
        self._machine.join(None)
        for message in map(bytearray, rehearsal):
            self._machine.run(unpack(message), message)
        return self._machine.size

    def serve(self, invitation: Invitation, first_rank: int, workers: int) -> None:
        """Carry out the driver's commands, until a machine is lost or this one is dismissed."""

        def check() -> None:
            if invitation.name in self._dismissed:
                raise NodeLost

        with self._one_at_a_time:
            network = None
            try:
                self._machine.join(network := Interconnect(invitation, check), first_rank, workers)
                while True:
                    command = unpack(message := network.broadcast())
                    answer = self._machine.run(command, message)
                    if command.merge:
                        network.gather(pack(answer))
            except NodeLost:
                pass
            finally:
                if network:
                    network.close()

    def dismiss(self, meeting: str) -> None:
        self._dismissed.add(meeting)
