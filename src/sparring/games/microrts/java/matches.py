"""Matches played in the original engine, behind the `Matches` protocol.

The Java engine takes every order, is what its bots see, and names the winner. A Numba match follows it in lockstep, to
give agents their observations. The two are compared as they go, and any difference stops the match.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.protocol import Step
from sparring.games.microrts import turns
from sparring.games.microrts.java import bots
from sparring.games.microrts.java.reference import ReferenceMatch
from sparring.games.microrts.java.runtime import INSTALL_COMMAND, java_class
from sparring.games.microrts.matches import NativeMatches
from sparring.games.microrts.rules import Rules
from sparring.games.microrts.snapshot import snapshot
from sparring.games.microrts.state import ATTACK, AWAITING_TICK, SLIPPED

_CYCLES_BETWEEN_CHECKS = 200


@dataclass
class _Seated:
    reference: ReferenceMatch
    bots: list[tuple[int, str, Any]]
    cycle: int = 0


class JavaMatches(NativeMatches):
    """Each step plays at most one cycle, without waiting to be allowed."""

    def __init__(self, rules: Rules, count: int, **options: Any) -> None:
        options |= {"record": True, "paced": True}
        super().__init__(rules, count, **options)
        self._rules = rules
        self._seated: dict[int, _Seated] = {}
        self._failures: Counter[tuple[str, str]] = Counter()

    @property
    def warnings(self) -> list[str]:
        return [
            f"{name} threw {error} on {cycles} cycles, and gave no orders on those."
            for (name, error), cycles in self._failures.items()
        ]

    def allow_cycle(self) -> None:
        """The bots must be asked first, which `step` does."""

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        super().start(match, seed, players)
        reference = ReferenceMatch.start(self._rules)
        named = [(seat, name) for seat, name in enumerate(players) if name and name.startswith(bots.PREFIX)]
        seated = [(seat, name, bots.new_bot(name, reference.unit_table)) for seat, name in named]
        self._seated[match] = _Seated(reference, seated)

    def step(self, actions: np.ndarray) -> Step:
        heads = self.arena.heads
        for place in np.flatnonzero(heads["status"] == AWAITING_TICK).tolist():
            self._ask_bots(place)
        super().allow_cycle()
        step = super().step(actions)
        orders = defaultdict(list)
        for place, index, _, seat, _, source, kind, a, b in self.latest_orders:
            if kind <= ATTACK and source != SLIPPED:
                orders[place, seat].append((index, kind, a, b))
        cycles = heads["time"].tolist()
        for place, seated in self._seated.items():
            if cycles[place] > seated.cycle:
                for seat in (0, 1):
                    if (place, seat) in orders:
                        seated.reference.issue(orders[place, seat])
                seated.reference.state.cycle()
                seated.cycle += 1
                if seated.cycle % _CYCLES_BETWEEN_CHECKS == 0:
                    self._check(place)
        for place in step.ended.tolist():
            self._check(place)
            step.payoff[place] = self._seated.pop(place).reference.payoff()
        return step

    def _ask_bots(self, place: int) -> None:
        seated = self._seated[place]
        if seated.cycle < self.arena.heads["opening"][place]:
            return
        for seat, name, bot in seated.bots:
            try:
                orders = seated.reference.ask(bot, seat)
            except java_class("java.lang.Throwable") as error:
                self._failures[name, type(error).__name__] += 1
                continue
            for x, y, kind, a, b in orders:
                turns.order_from_outside(self.arena, place, seat, x, y, kind, a, b)

    def _check(self, place: int) -> None:
        seated = self._seated[place]
        if seated.reference.snapshot() != snapshot(self.arena, place):
            raise SparringError(
                f"By cycle {seated.cycle} the Java engine had left the rules that sparring follows. "
                f"Use the release that `{INSTALL_COMMAND}` installs."
            )
