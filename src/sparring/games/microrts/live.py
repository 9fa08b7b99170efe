"""One match driven by hand, a cycle at a time: the order interface for people and programs."""

from typing import NamedTuple

import numpy as np

from sparring.games.microrts import state, turns
from sparring.games.microrts.matches import NativeMatches
from sparring.games.microrts.rules import Rules
from sparring.games.microrts.rushes import RUSHES
from sparring.games.microrts.snapshot import Snapshot, snapshot
from sparring.games.microrts.unit_types import TYPE_NAMES

UP, RIGHT, DOWN, LEFT = range(4)
_NO_ACTIONS = np.zeros(0, np.int64)


class Order(NamedTuple):
    kind: int
    a: int = 0
    b: int = 0


def wait(cycles: int) -> Order:
    return Order(state.WAIT, cycles)


def move(direction: int) -> Order:
    return Order(state.MOVE, direction)


def harvest(direction: int) -> Order:
    return Order(state.HARVEST, direction)


def deliver(direction: int) -> Order:
    return Order(state.RETURN, direction)


def produce(direction: int, unit_type: str) -> Order:
    return Order(state.PRODUCE, direction, TYPE_NAMES.index(unit_type))


def attack(dx: int, dy: int) -> Order:
    """Strike the cell at this offset from the unit, once."""
    return Order(state.ATTACK, dx, dy)


def go_to(x: int, y: int) -> Order:
    return Order(state.GO_TO, x, y)


def hunt(x: int, y: int) -> Order:
    """Chase and attack the enemy that now stands there, until it is dead or out of sight."""
    return Order(state.HUNT, x, y)


def gather(x: int, y: int) -> Order:
    """Keep harvesting the field there, and then the nearest one, carrying each load to the nearest base."""
    return Order(state.GATHER, x, y)


def stop() -> Order:
    """End a lasting order. The action in progress still completes."""
    return Order(state.STOP)


class LiveMatch:
    def __init__(self, rules: Rules, scripted: tuple[str | None, str | None] = (None, None), seed: int = 0) -> None:
        """A seat is ordered by hand, unless `scripted` names a rush for it. There is no random opening."""
        if unknown := set(scripted) - {None, *RUSHES}:
            raise ValueError(f"{unknown.pop()!r} is not one of {', '.join(RUSHES)}.")
        self._by_hand = [name is None for name in scripted]
        self._matches = NativeMatches(rules, 1, record=True, opening=0, paced=True)
        self._matches.start(0, seed, [name or "by hand" for name in scripted])
        self._step = self._matches.step(_NO_ACTIONS)

    @property
    def payoff(self) -> float | None:
        """The first seat's, once the match is over."""
        return float(self._step.payoff[0]) if len(self._step.ended) else None

    def view(self, seat: int | None = None) -> Snapshot:
        return snapshot(self._matches.arena, 0, seat)

    def events(self, seat: int) -> dict[str, float]:
        return dict(zip(state.EVENTS, self._step.tally[0, seat].tolist(), strict=True))

    def moves(self) -> np.ndarray:
        """The match so far, as a recording holds it."""
        return self._matches.moves(0)

    def give(self, seat: int, unit: tuple[int, int], order: Order) -> bool:
        """Order the seat's unit at (x, y). Returns whether the order was taken.

        A busy unit takes a lasting order, and begins it when it falls idle. It takes no engine action.
        """
        if self.payoff is not None or not self._by_hand[seat]:
            return False
        if order.kind <= state.ATTACK and any((action.x, action.y) == unit for action in self.view().actions):
            return False
        return turns.order_from_outside(self._matches.arena, 0, seat, *unit, *order)

    def tick(self, cycles: int = 1) -> None:
        for _ in range(cycles):
            if self.payoff is None:
                self._matches.allow_cycle()
                self._step = self._matches.step(_NO_ACTIONS)
