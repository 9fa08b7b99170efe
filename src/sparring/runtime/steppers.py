"""Step a game in other processes: on the cores beside a GPU, or where its crash cannot take the run down."""

import functools
import itertools
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparring.core.crashes import crash
from sparring.core.episodes import SEEDS, EpisodeMatches
from sparring.core.errors import SparringError
from sparring.core.files import remove
from sparring.core.limits import Limits
from sparring.core.protocol import GameSpec, Matches, Options, Step
from sparring.runtime.processes import Child, Parent

Call = tuple[str, np.ndarray, tuple[Any, ...]]  # A method of `Matches`, its places, and its other arguments.


class _Request(NamedTuple):
    batch: int
    places: int
    options: Options
    calls: list[Call]
    actions: np.ndarray
    finished: list[int]  # Batches that the parent has let go of.


class _Stepper(Child):
    def __init__(self, new_matches: Callable[[int, Options], Matches]) -> None:
        super().__init__(f"{__name__}:serve")
        with tempfile.NamedTemporaryFile(prefix="sparring-", delete=False) as file:
            # The place being stepped, where it can still be read after a crash in compiled code.
            self.turn, self._file = np.memmap(file, np.int64, "w+", shape=1), Path(file.name)
        self.finished: list[int] = []
        self.send((self._file, new_matches))

    def stop(self) -> None:
        super().stop()
        remove(self._file)


class Steppers:
    """Starts its processes when they are first needed, and ends them when it is dropped."""

    def __init__(self, size: int, new_matches: Callable[[int, Options], Matches]) -> None:
        self.size, self.new_matches = size, new_matches
        self.lock, self._batches, self._processes = threading.Lock(), itertools.count(), list[_Stepper]()
        weakref.finalize(self, _stop, self._processes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Steppers, (self.size, self.new_matches)

    def take(self, most: int) -> tuple[int, list[_Stepper]]:
        """A number for a new batch, and the processes that share it."""
        with self.lock:
            self._processes += [_Stepper(self.new_matches) for _ in range(min(most, self.size) - len(self._processes))]
            return next(self._batches), self._processes[:most]

    def reset(self) -> None:
        """After a step that was cut short, the pipes may hold answers that nobody will read."""
        _stop(self._processes)


def _stop(processes: list[_Stepper]) -> None:
    while processes:
        processes.pop().stop()


class RemoteMatches(Matches):
    """Each process has a run of the places, so the steps are the same as in one process."""

    def __init__(
        self,
        spec: GameSpec,
        count: int,
        options: Options,
        steppers: Steppers,
        show: Callable[[int, list[int]], Any] | None = None,
    ) -> None:
        """With `show`, which words a seat's action, a crash is reported with the seed and actions that led to it."""
        super().__init__(spec, count)
        self._spec, self._options, self._show, self._steppers = spec, options, show, steppers
        self._batch, self._processes = steppers.take(count)
        self._edges = np.linspace(0, count, len(self._processes) + 1).astype(int)
        self._calls: list[list[Call]] = [[] for _ in self._processes]
        self._asked = self._seats = np.zeros(0, int)
        self._pending = [0] * len(self._processes)
        self._played: dict[int, tuple[int, list[tuple[int, list[int]]]]] = {}  # Each place's seed and actions.
        self._moves: dict[int, np.ndarray] = {}
        self._warnings: dict[int, list[str]] = {}
        for process in self._processes:
            weakref.finalize(self, process.finished.append, self._batch)

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        self.start_many(np.array([match]), np.array([seed]), players)

    def start_many(self, matches: np.ndarray, seeds: np.ndarray, players: Sequence[str | None]) -> None:
        self._later("start_many", matches, lambda own: (seeds[own], players))
        if self._show:
            self._played |= {m: (seed % SEEDS, []) for m, seed in zip(matches.tolist(), seeds.tolist(), strict=True)}

    def bind(self, matches: np.ndarray, limits: Sequence[Limits | None]) -> None:
        self._later("bind", matches, lambda _: (limits,))

    def _later(self, method: str, matches: np.ndarray, arguments: Callable[[np.ndarray], tuple[Any, ...]]) -> None:
        owners = self._edges.searchsorted(matches, "right") - 1
        for owner in np.unique(owners).tolist():
            own = owners == owner
            self._calls[owner].append((method, matches[own] - self._edges[owner], arguments(own)))

    def step(self, actions: np.ndarray) -> Step:
        if self._show:
            parts = actions.reshape(len(self._asked), len(self._spec.heads)).tolist()
            for match, *move in zip(self._asked.tolist(), self._seats.tolist(), parts, strict=True):
                self._played[match][1].append(tuple(move))
        with self._steppers.lock:
            try:
                for number, own in enumerate(np.split(actions, np.cumsum(self._pending[:-1], dtype=int))):
                    self._ask(number, own)
                steps = list(map(self._answer, range(len(self._processes))))
            except BaseException:
                self._steppers.reset()
                raise
        whole = Step(*map(np.concatenate, zip(*steps, strict=True)))
        self._asked, self._seats, self._pending = whole.match, whole.seat, [len(step.match) for step in steps]
        return whole

    def _ask(self, number: int, actions: np.ndarray) -> None:
        process, count = self._processes[number], int(self._edges[number + 1] - self._edges[number])
        finished = [process.finished.pop() for _ in range(len(process.finished))]
        process.send(_Request(self._batch, count, self._options, self._calls[number], actions, finished))
        self._calls[number] = []

    def _answer(self, number: int) -> Step:
        process, low = self._processes[number], int(self._edges[number])
        try:
            answer = process.receive()
        except EOFError:
            problem = f"its process died ({process.fate()})"
            if self._show is None:
                raise SparringError(f"{self._spec.name} crashed: {problem}.") from None
            seed, played = self._played.get(low + int(process.turn[0]), (0, []))
            raise crash(self._spec.name, problem, seed, [self._show(*row) for row in played], "") from None
        if isinstance(answer, SparringError):
            raise answer
        step, moves, self._warnings[number] = answer
        self._moves |= {place + low: table for place, table in moves.items()}
        return step._replace(match=step.match + low, ended=step.ended + low)

    @property
    def warnings(self) -> list[str]:
        return list(itertools.chain(*self._warnings.values()))

    def moves(self, match: int) -> np.ndarray:
        return self._moves[match]


def serve(parent: Parent) -> None:
    turn_file, new_matches = parent.receive()
    turn = np.memmap(turn_file, np.int64, "r+", shape=1).view(np.ndarray)
    remove(turn_file)
    batches: dict[int, Matches] = {}
    while True:
        request: _Request = parent.receive()
        for number in request.finished:
            batches.pop(number, None)
        try:
            if request.batch not in batches:
                made = batches[request.batch] = new_matches(request.places, request.options)
                if isinstance(made, EpisodeMatches):
                    made.on_turn = functools.partial(turn.__setitem__, 0)
            matches = batches[request.batch]
            for method, places, arguments in request.calls:
                getattr(matches, method)(places, *arguments)
            step = matches.step(request.actions)
            moves = {place: matches.moves(place) for place in step.ended.tolist() if request.options.record}
            parent.send((step, moves, matches.warnings))
        except SparringError as error:
            parent.send(SparringError(str(error)))
