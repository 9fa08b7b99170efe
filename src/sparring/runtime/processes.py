"""Start a fresh interpreter that ends when its parent does, however that ends.

Unlike `multiprocessing`'s, it never runs the user's script again, so the script needs no `__main__` guard.
"""

import contextlib
import os
import pickle
import pkgutil
import queue
import signal
import subprocess
import sys
import threading
import traceback
from typing import Any

import cloudpickle

from sparring.core import stopping

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Child:
    def __init__(self, function: str) -> None:
        """The child calls `function`, written MODULE:NAME, with its `Parent`."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, function],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # Ctrl-C is for the parent, which saves the run before it stops.
        )

    def send(self, message: Any) -> None:
        """A child that has died shows it in `receive` and `fate`."""
        self._write(cloudpickle.dumps(message))

    def ask_to_stop(self) -> None:
        """It ends the work in hand early, if that work looks for requests."""
        self._write(None)

    def _write(self, content: bytes | None) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            pickle.dump(content, self._process.stdin)
            self._process.stdin.flush()

    def receive(self) -> Any:
        """Raises EOFError if the child has died."""
        assert self._process.stdout
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            self._process.wait()
            raise EOFError from None

    def fate(self) -> str | None:
        """How it ended, if it has."""
        if (status := self._process.poll()) is None:
            return None
        return signal.strsignal(-status) if status < 0 else f"exit status {status}"

    def kill(self) -> None:
        self._process.kill()

    def stop(self) -> None:
        self.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                assert pipe
                pipe.close()


class Parent:
    def __init__(self) -> None:
        self._requests, self._answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # Whatever a game prints must stay out of the pipe.
        self._inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def receive(self) -> Any:
        return pickle.loads(self._inbox.get())

    def _listen(self) -> None:
        """Only the parent holds the pipe's other end, so it closes when the parent dies."""
        try:
            while True:
                content = pickle.load(self._requests)
                stopping.request() if content is None else self._inbox.put(content)
        finally:
            os._exit(0)

    def send(self, message: Any) -> None:
        with contextlib.suppress(BrokenPipeError):
            pickle.dump(message, self._answers, pickle.HIGHEST_PROTOCOL)
            self._answers.flush()


if __name__ == "__main__":
    # A scheduler may signal every process of a job. The parent still needs this one until it has saved.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)  # SIG_IGN would pass to any program that a game starts.
    parent = Parent()
    try:
        pkgutil.resolve_name(sys.argv[1])(parent)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)  # A thread that a game started must not keep it alive.
