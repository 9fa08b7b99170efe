"""A folder of training that is whole at every instant: new files are written first, and `run.json` names them last."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Generic, TypeVar

import filelock
import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field
from safetensors import SafetensorError

from sparring.errors import SparringError
from sparring.records.files import PARTIAL_SUFFIX, parse_header, write_whole

_STATE_FILE, _LOCK_FILE = "run.json", "run.lock"
Tensors = dict[str, dict[str, np.ndarray]]  # For each thing in training, its optimiser's state.


class Checkpointed(BaseModel):
    checkpoint: Annotated[int, Field(ge=0)] = 0  # 0 until there is one.


State = TypeVar("State", bound=Checkpointed)


class CheckpointFolder(Generic[State]):
    def __init__(self, path: Path, kind: type[State]) -> None:
        self.path, self._kind = path, kind

    def exists(self) -> bool:
        return (self.path / _STATE_FILE).is_file()

    def read(self) -> State:
        return parse_header(self._kind, (self.path / _STATE_FILE).read_bytes(), self.path / _STATE_FILE)

    def read_if_started(self) -> State | None:
        """The run's state, or None if the place is free for a new run. Anything else there is refused."""
        if self.exists():
            return self.read()
        leftovers = {_LOCK_FILE, _STATE_FILE + PARTIAL_SUFFIX, ".DS_Store"}
        if self.path.exists() and (not self.path.is_dir() or any(p.name not in leftovers for p in self.path.iterdir())):
            raise SparringError(f"{self.path} exists and is not a run. Choose a new or empty folder for --out.")
        return None

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.path / _LOCK_FILE).acquire(blocking=False)
        except filelock.Timeout as error:
            raise SparringError(f"Another process is training {self.path}.") from error
        with held:
            yield

    def _checkpoint_file(self, number: int) -> Path:
        return self.path / f"learners-{number}.safetensors"

    def save(self, state: State, tensors: Tensors | None = None) -> None:
        previous = state.checkpoint
        if tensors is not None:
            flat = {f"{owner}/{name}": array for owner, arrays in tensors.items() for name, array in arrays.items()}
            write_whole(self._checkpoint_file(previous + 1), safetensors.numpy.save(flat))
            state.checkpoint += 1
        write_whole(self.path / _STATE_FILE, state.model_dump_json().encode())
        if tensors is not None:
            self._checkpoint_file(previous).unlink(missing_ok=True)

    def load_tensors(self, state: State) -> Tensors:
        tensors: Tensors = {}
        if state.checkpoint:
            path = self._checkpoint_file(state.checkpoint)
            try:
                flat = safetensors.numpy.load(path.read_bytes())
            except SafetensorError as error:
                raise SparringError(f"{path} is damaged: {error}.") from error
            for key, array in flat.items():
                owner, _, name = key.partition("/")
                tensors.setdefault(owner, {})[name] = array
        return tensors
