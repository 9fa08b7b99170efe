"""Step a slow game in worker processes.

Workers are fresh interpreters that talk through pipes. Unlike `multiprocessing`'s, they never run the user's script
again, and they end when their parent does, however it ends.
"""

import contextlib
import functools
import itertools
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from sparring.core.crashes import crash
from sparring.core.episodes import SEEDS, EpisodeMatches
from sparring.core.errors import SparringError
from sparring.core.protocol import GameSpec, Matches, Options, Step

# Called once in each worker. It must be picklable, and returns the function that makes a batch of matches.
Builder = Callable[[], Callable[[int, Options], EpisodeMatches]]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _WorkerDied(Exception):
    def __init__(self, status: int, batch: int, place: int) -> None:
        self.status, self.batch, self.place = status, batch, place


class _Worker:
    def __init__(self, build: Builder) -> None:
        folder = tempfile.TemporaryDirectory(prefix="sparring-", ignore_cleanup_errors=True)
        # The batch and place being stepped, where they can still be read after a crash in compiled code.
        self._turn = np.memmap(Path(folder.name, "turn"), np.int64, "w+", shape=2)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(self._turn.filename)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent, which saves the run before it stops.
        )
        self._line = ThreadPoolExecutor(1)
        self.finished: list[int] = []  # Batches that the parent has let go of.
        weakref.finalize(self, _stop, self._process, folder)
        self.ask(build)

    def ask(self, request: Any) -> Future[Any]:
        return self._line.submit(self._exchange, request)

    def _exchange(self, request: Any) -> Any:
        process = self._process
        assert process.stdin and process.stdout
        try:
            pickle.dump((request, [self.finished.pop() for _ in range(len(self.finished))]), process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise _WorkerDied(process.wait(), *self._turn.tolist()) from None
        if isinstance(answer, SparringError):
            raise answer
        return answer


def _stop(process: "subprocess.Popen[bytes]", folder: "tempfile.TemporaryDirectory[str]") -> None:
    process.kill()
    with contextlib.suppress(OSError, ValueError):
        process.communicate()
    folder.cleanup()


class WorkerPool:
    """Starts its processes when they are first needed."""

    def __init__(self, size: int, build: Builder) -> None:
        self._size, self._build = size, build
        self._workers: list[_Worker] = []
        self._lock, self._batches = threading.Lock(), itertools.count()

    def take(self, most: int) -> tuple[int, list[_Worker]]:
        """A number for a new batch, and the workers that share it."""
        with self._lock:
            self._workers = self._workers or [_Worker(self._build) for _ in range(self._size)]
            batch = next(self._batches)
        return batch, [self._workers[(batch + turn) % self._size] for turn in range(min(most, self._size))]


class RemoteMatches(Matches):
    """Each worker has a run of the places, so the steps are the same as in one process."""

    def __init__(
        self, spec: GameSpec, count: int, options: Options, pool: WorkerPool, show: Callable[[int, list[int]], Any]
    ) -> None:
        super().__init__(spec, count)
        self._spec, self._options, self._show, self._pool = spec, options, show, pool
        self._batch, self._workers = pool.take(count)
        self._edges = np.linspace(0, count, len(self._workers) + 1).astype(int)
        self._starts: list[tuple[int, int, Sequence[str | None]]] = []
        self._asked = self._seats = np.zeros(0, int)
        self._played: dict[int, tuple[int, list[tuple[int, list[int]]]]] = {}  # Each place's seed and actions.
        self._moves: dict[int, np.ndarray] = {}
        for worker in self._workers:
            weakref.finalize(self, worker.finished.append, self._batch)
        _BATCHES[id(pool), self._batch] = self

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        self._starts.append((match, seed, players))
        self._played[match] = seed % SEEDS, []

    def step(self, actions: np.ndarray) -> Step:
        actions = actions.reshape(len(self._asked), len(self._spec.heads))
        for match, seat, parts in zip(self._asked.tolist(), self._seats.tolist(), actions.tolist(), strict=True):
            self._played[match][1].append((seat, parts))
        spans, futures = list(itertools.pairwise(self._edges.tolist())), []
        for worker, (low, high) in zip(self._workers, spans, strict=True):
            starts = [(match - low, *rest) for match, *rest in self._starts if low <= match < high]
            answers = actions[(low <= self._asked) & (self._asked < high)]
            futures.append(worker.ask((self._batch, high - low, self._options, starts, answers)))
        self._starts = []
        steps: list[Step] = []
        for future, (low, _) in zip(futures, spans, strict=True):
            try:
                step, moves = future.result()
            except _WorkerDied as death:
                culprit = _BATCHES.get((id(self._pool), death.batch), self)
                raise culprit.blame(death, self._workers[len(steps)]) from None
            steps.append(step._replace(match=step.match + low, ended=step.ended + low))
            self._moves |= {place + low: table for place, table in moves.items()}
        whole = Step(*map(np.concatenate, zip(*steps, strict=True)))
        self._asked, self._seats = whole.match, whole.seat
        return whole

    def blame(self, death: _WorkerDied, worker: _Worker) -> SparringError:
        low = int(self._edges[self._workers.index(worker)])
        seed, played = self._played.get(low + death.place, (0, []))
        status = signal.strsignal(-death.status) if death.status < 0 else f"exit status {death.status}"
        return crash(self._spec.name, f"its process died ({status})", seed, [self._show(*row) for row in played], "")

    def moves(self, match: int) -> np.ndarray:
        return self._moves[match]


# A worker serves several batches, and any of them may be the first to find it dead.
_BATCHES: "weakref.WeakValueDictionary[tuple[int, int], RemoteMatches]" = weakref.WeakValueDictionary()


def _serve(turn_file: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Windows a new session does not keep it away.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # Whatever the game prints must stay out of the pipe.
    turn = np.memmap(turn_file, np.int64, "r+", shape=2).view(np.ndarray)
    batches: dict[int, EpisodeMatches] = {}
    build, _ = pickle.load(requests)
    new_matches = functools.cache(build)
    answer: Any = None
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        (batch, count, options, starts, actions), finished = pickle.load(requests)
        for number in finished:
            batches.pop(number, None)
        try:
            if batch not in batches:
                batches[batch] = new_matches()(count, options)
                batches[batch].on_turn = functools.partial(turn.__setitem__, 1)
            matches, turn[0] = batches[batch], batch
            for start in starts:
                matches.start(*start)
            step = matches.step(actions)
            answer = step, {place: matches.moves(place) for place in step.ended.tolist() if options.record}
        except SparringError as error:
            answer = SparringError(str(error))


if __name__ == "__main__":
    with contextlib.suppress(EOFError, BrokenPipeError):
        _serve(sys.argv[1])
