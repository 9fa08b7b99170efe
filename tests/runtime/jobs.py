"""What the tests have workers do. It is a module of its own, so that workers need not import pytest."""

import os
import signal

import numpy as np

from sparring.core.errors import SparringError


class Counter:
    def __init__(self, peers, table=None):
        self.peers, self.table = peers, table

    def sums(self, size):
        values = (np.arange(size) % 1000 * (self.peers.rank + 1)).astype(np.float32)
        return [self.peers.add_up(values)]

    def look_up(self, index):
        return self.peers.rank, float(self.table[index])

    def pid(self):
        return [os.getpid()]

    def fail(self, how):
        if self.peers.rank == self.peers.count - 1:
            if how == "killed":
                os.kill(os.getpid(), signal.SIGKILL)
            raise SparringError("The heap is empty.") if how == "refused" else ZeroDivisionError("no sticks")
        self.peers.totals(1)


def joined(parts):
    return [item for part in parts for item in part]
