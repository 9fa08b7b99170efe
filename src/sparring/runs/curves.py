"""A run's figures, as TensorBoard reads them.

TensorBoard's own writer works in a thread, which dies with a traceback when the disk is full.
"""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from sparring.core.files import cannot_write


class Curves:
    def __init__(self, folder: Path, first_step: int) -> None:
        """Whatever was logged earlier from `first_step` on is replaced."""
        self._path = folder / f"events.out.tfevents.{time.time():.6f}"
        self._append(first_step, file_version="brain.Event:2")
        self._append(first_step, session_log={"status": "START"})

    def add(self, figures: Mapping[str, float], step: int) -> None:
        self._append(step, summary={"value": [{"tag": tag, "simple_value": x} for tag, x in figures.items()]})

    def _append(self, step: int, **content: Any) -> None:
        try:
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("ab") as file:
                RecordWriter(file).write(Event(wall_time=time.time(), step=step, **content).SerializeToString())
        except OSError as error:
            raise cannot_write(self._path, error) from error
