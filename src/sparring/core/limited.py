"""Limits for a real-time game that knows nothing of them.

An order is a change of action: a seat that has none left must hold its last one. The whole observation comes late,
because only the game could tell a seat's own part of it from the rest.
"""

import collections
import dataclasses
import logging
from collections.abc import Sequence

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.heads import ActionLayout
from sparring.core.limits import Limits
from sparring.core.order_caps import orders_left
from sparring.core.protocol import Demonstrations, Game, GameSpec, Matches, Options, Step
from sparring.core.recording import Recording
from sparring.core.seeded_records import move_columns, open_matches, open_recording
from sparring.core.wrapped import WrappedGame, WrappedMatches

_SLACK_SECONDS = 1e-3  # Clocks are float32.
_log = logging.getLogger(__name__)


def under_limits(game: Game, limits: Limits | None) -> Game:
    if limits is None:
        return game
    if own := game.under(limits):
        return own
    if limits.is_empty:
        return game
    if game.spec.kind != "real_time" and not game.spec.acts_at_once:
        raise SparringError(f"Limits are for real-time games, and {game.spec.name} is not one.")
    if limits.camera or limits.click_error:
        _log.warning("%s has no camera and no clicks, so only the caps and the delay apply.", game.spec.name)
    return _LimitedGame(game, limits)


class _LimitedGame(WrappedGame):
    def __init__(self, game: Game, limits: Limits) -> None:
        super().__init__(game)
        self.spec = dataclasses.replace(game.spec, limits=limits, move_columns=move_columns(game.spec))

    def matches(self, count: int, options: Options) -> Matches:
        return _LimitedMatches(self.spec, count, open_matches(self._game, count, options))

    def demonstrations(self, recording: Recording, entities: bool) -> Demonstrations:
        return open_recording(self._game, recording, entities)


class _Seat:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._lengths, self._most = (
            np.array([cap.seconds for cap in limits.orders], float),
            np.array([cap.most for cap in limits.orders], int),
        )
        self._times, self._given = np.zeros(self._most.max(initial=1)), 0
        self._views: collections.deque[tuple[float, np.ndarray]] = collections.deque()
        self._held: list[int] | None = None
        self._now, self._must_hold = 0.0, False

    def restrict(self, now: float, observation: np.ndarray, mask: np.ndarray, layout: ActionLayout) -> None:
        self._now = now
        self._views.append((now, observation.copy()))
        while len(self._views) > 1 and self._views[1][0] <= now - self._limits.reaction_seconds + _SLACK_SECONDS:
            self._views.popleft()
        observation[:] = self._views[0][1]
        self._must_hold = not orders_left(self._lengths, self._most, self._times, self._given, now + _SLACK_SECONDS)[0]
        if self._held is None or not self._must_hold:
            return
        for number, head in enumerate(layout.heads):
            if head.size:
                # Where the held option is no longer legal, the seat falls back on the first that is, with no choice.
                legal = layout.legal(number, mask[None], np.array([self._held]))[0]
                self._held[number] = option = self._held[number] if legal[self._held[number]] else int(legal.argmax())
                mask[head.columns] = np.arange(head.columns.stop - head.columns.start) % head.size == option

    def carried_out(self, action: list[int]) -> list[int]:
        """A real number has no mask, so it is held here."""
        if self._held is None or (action != self._held and not self._must_hold):
            self._times[self._given % len(self._times)] = self._now
            self._held, self._given = action, self._given + 1
        return self._held


class _LimitedMatches(WrappedMatches):
    def __init__(self, spec: GameSpec, count: int, inner: Matches) -> None:
        super().__init__(spec, inner)
        self._limits: list[Sequence[Limits | None]] = [(spec.limits, spec.limits)] * count
        self._seats: list[list[_Seat | None]] = [[] for _ in range(count)]
        self._asked: list[_Seat | None] = []
        self._mask = np.zeros((0, spec.actions), bool)

    def bind(self, matches: np.ndarray, limits: Sequence[Limits | None]) -> None:
        for match in matches.tolist():
            self._limits[match] = limits

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        self._inner.start(match, seed, players)
        by_seat = (self._limits[match][side] for side in self._spec.sides)
        self._seats[match] = [None if limits is None else _Seat(limits) for limits in by_seat]

    def step(self, actions: np.ndarray) -> Step:
        parts = actions.reshape(-1, len(self._spec.heads)).copy()
        if not self._spec.layout.allows(self._mask, parts).all():
            raise ValueError("An action is not legal under the limits.")
        for seat, chosen in zip(self._asked, parts, strict=True):
            if seat:
                chosen[:] = seat.carried_out(chosen.tolist())
        step = self._inner.step(parts.reshape(actions.shape))
        observation, self._mask = step.observation.copy(), step.mask.copy()
        self._asked = [self._seats[match][seat] for match, seat in zip(step.match, step.seat, strict=True)]
        for row, (seat, now) in enumerate(zip(self._asked, step.seconds[step.match].tolist(), strict=True)):
            if seat:
                seat.restrict(now, observation[row], self._mask[row], self._spec.layout)
        return step._replace(observation=observation, mask=self._mask)
