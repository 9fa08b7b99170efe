"""A folder of training that is whole at every instant: new files are written first, and `run.json` names them last.

The save before is kept too. If the newest turns out to be damaged, the run goes on from that.
"""

import contextlib
import logging
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Generic, TypeVar

import filelock
import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field
from safetensors import SafetensorError

from sparring.core.errors import DamagedError, SparringError
from sparring.core.files import PARTIAL_SUFFIX, as_json, parse_header, remove, write_whole
from sparring.core.outputs import CLUTTER, check_writable
from sparring.core.stopping import Stopped

_STATE_FILE, _PREVIOUS_FILE, _LOCK_FILE = "run.json", "run.previous.json", "run.lock"
Tensors = dict[str, dict[str, np.ndarray]]  # For each thing in training, its optimiser's state.
_log = logging.getLogger(__name__)


class Checkpointed(BaseModel):
    seconds: float = 0.0
    steps: int = 0  # Decisions learned from.
    checkpoint: Annotated[int, Field(ge=0)] = 0  # 0 until there is one.
    # The CRC-32 of each file that is new since the previous save.
    checksums: dict[Annotated[str, Field(pattern=r"^(agents/[\w-]+/)?[\w-]+\.\w+$")], int] = {}


State = TypeVar("State", bound=Checkpointed)


class CheckpointFolder(Generic[State]):
    def __init__(self, path: Path, kind: type[State]) -> None:
        self.path, self._kind = path, kind
        self._sound: tuple[bytes, int] | None = None  # The state that was last read or written, and its checkpoint.
        self._known: set[str] | None = None  # The agents that it had.
        self._has_warned = False

    def exists(self) -> bool:
        return (self.path / _STATE_FILE).is_file() or (self.path / _PREVIOUS_FILE).is_file()

    def read(self, *, verified: bool = False) -> State:
        """When `verified`, the files that came with the state must be whole too."""
        try:
            return self._read(_STATE_FILE, verified)
        except DamagedError as error:
            try:
                state = self._read(_PREVIOUS_FILE, verified)
            except DamagedError:
                raise error from None
            if not self._has_warned:
                _log.warning("%s. The save before it is used.", str(error).rstrip("."))
            self._has_warned = True
            return state

    def _read(self, name: str, verified: bool) -> State:
        content = self._content(name)
        state = parse_header(self._kind, content, self.path / name)
        for file, checksum in state.checksums.items() if verified else ():
            if zlib.crc32(self._content(file)) != checksum:
                raise DamagedError(f"{self.path / file} is damaged: it is not as it was written.")
        self._sound, self._known = (content, state.checkpoint), self._agents_of(state)
        return state

    def _content(self, name: str) -> bytes:
        try:
            return (self.path / name).read_bytes()
        except FileNotFoundError:
            raise DamagedError(f"{self.path / name} is missing.") from None

    def _agents_of(self, state: State) -> set[str]:
        """The folders under `agents` that this state needs."""
        return set()

    def read_if_started(self) -> State | None:
        """The run's state, or None if the place is free for a new run. Anything else there is refused."""
        if self.exists():
            check_writable(self.path)
            return self.read(verified=True)
        leftovers = {_LOCK_FILE, _STATE_FILE + PARTIAL_SUFFIX, _PREVIOUS_FILE + PARTIAL_SUFFIX, *CLUTTER}
        if self.path.exists() and (not self.path.is_dir() or any(p.name not in leftovers for p in self.path.iterdir())):
            raise SparringError(f"{self.path} exists and is not a run. Choose a new or empty folder for --out.")
        check_writable(self.path)
        return None

    def _own_files(self) -> list[Path]:
        return list(self.path.glob("learners-*"))

    def clear(self) -> None:
        """Forget the training that is stored here. Call it with the lock held."""
        for path in [*self._own_files(), self.path / _PREVIOUS_FILE, self.path / _STATE_FILE]:
            shutil.rmtree(path) if path.is_dir() else remove(path)
        self._sound = self._known = None

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.path / _LOCK_FILE).acquire(blocking=False)
        except filelock.Timeout as error:
            raise SparringError(f"Another process is training {self.path}.") from error
        with held:
            yield

    @contextlib.contextmanager
    def training(self, state: State, found: State | None, *, resumes: bool) -> Iterator[None]:
        """Hold the folder, and store the first state. `found` is what was there when the training was planned."""
        with self.locked():
            if self.read_if_started() != found:
                raise SparringError(f"Another process has just changed {self.path}. Run the command again.")
            if not resumes:
                self.clear()
            self.save(state)
            yield

    def stopped(self, unit: str = "decisions") -> Stopped:
        if not (self.exists() and (steps := self.read().steps)):
            return Stopped("Training had not begun. Run the same command again to start.")
        return Stopped(
            f"The run is saved in {self.path}, after {steps:,} {unit}. Run the same command again to resume."
        )

    def remove_lock(self) -> None:
        """For a folder that will never be trained again."""
        remove(self.path / _LOCK_FILE)

    def _checkpoint_file(self, number: int) -> Path:
        return self.path / f"learners-{number}.safetensors"

    def save(self, state: State, tensors: Tensors | None = None) -> None:
        """Without tensors, this amends the latest save."""
        agents = self._agents_of(state)
        new = [file for name in sorted(agents - (self._known or set())) for file in self.path.glob(f"agents/{name}/*")]
        if tensors is not None:
            flat = {f"{owner}/{name}": array for owner, arrays in tensors.items() for name, array in arrays.items()}
            new.append(self._checkpoint_file(state.checkpoint + 1))
            write_whole(new[-1], safetensors.numpy.save(flat))
            state.checkpoint, state.checksums = state.checkpoint + 1, {}
        for file in new:
            if file.suffix in (".json", ".safetensors") and not file.name.startswith("."):
                state.checksums[file.relative_to(self.path).as_posix()] = zlib.crc32(file.read_bytes())
        content = as_json(state)
        if tensors is not None or not (self.path / _PREVIOUS_FILE).exists():
            previous, number = self._sound or (content, state.checkpoint)
            write_whole(self.path / _PREVIOUS_FILE, previous)
            write_whole(self.path / _STATE_FILE, content)
            for file in set(self.path.glob("learners-*")) - set(map(self._checkpoint_file, (number, state.checkpoint))):
                remove(file)
        else:
            write_whole(self.path / _STATE_FILE, content)
        self._sound, self._known = (content, state.checkpoint), agents

    def load_tensors(self, state: State) -> Tensors:
        tensors: Tensors = {}
        if state.checkpoint:
            path = self._checkpoint_file(state.checkpoint)
            try:
                flat = safetensors.numpy.load(path.read_bytes())
            except SafetensorError as error:
                raise DamagedError(f"{path} is damaged: {error}.") from error
            for key, array in flat.items():
                owner, _, name = key.partition("/")
                tensors.setdefault(owner, {})[name] = array
        return tensors
