"""Give a network more inputs without changing what it computes (Berner et al. 2019, Appendix B).

A run keeps a mark for each number in an observation: a hash of its values in one fixed stretch of random play. Once
the game has changed, the marks show where the old numbers now stand.
"""

import re
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.files import arrays_in
from sparring.agents.storage import new_agent
from sparring.core.errors import SparringError
from sparring.core.files import write_whole
from sparring.core.protocol import Game, Options
from sparring.core.random_play import random_steps, survey
from sparring.learning.learner import AVERAGED
from sparring.models.critic import Critic
from sparring.models.network import Network
from sparring.runs.run_folder import RunFolder

_DECISIONS, _SECONDS, _NUMBERS = 2000, 0.5, 1 << 24  # The most that marking may take.
_ADVICE = "Say which numbers are new with --added, such as 12,40:44."


def _marks(game: Game, decisions: int) -> np.ndarray:
    seen, count = [], 0
    for step in random_steps(game.spec, game.matches(1, Options()), 1, np.random.default_rng(0)):
        seen.append(step.observation.astype(np.float32))
        if (count := count + len(step.match)) >= decisions:
            break
    return np.array([zlib.crc32(column.tobytes()) for column in np.concatenate(seen).T], np.uint32)


def save_marks(game: Game, run: Path) -> None:
    spec = game.spec
    decisions = int(max(1, min(_DECISIONS, _SECONDS / (spec.decision_cost or 1e-9), _NUMBERS / spec.observation_size)))
    arrays = {"marks": _marks(game, decisions), "decisions": np.array([decisions])}
    write_whole(RunFolder(run).marks, safetensors.numpy.save(arrays))


def has_marks(run: Path) -> bool:
    return RunFolder(run).marks.exists()


def old_places(game: Game, run: Path, added: str | None) -> np.ndarray:
    """Where each number that the run has seen is in the game's present observation."""
    with arrays_in(RunFolder(run).marks) as stored:
        old, decisions = stored["marks"], min(int(stored["decisions"][0]), _DECISIONS)
    new = _marks(game, decisions)
    earliest, latest = _as_subsequence(old, new), _as_subsequence(old[::-1], new[::-1])
    if added is not None:
        places = np.setdiff1d(np.arange(len(new)), _parse_places(added, len(new)))
        if len(places) != len(old):
            raise SparringError(f"--added names {len(new) - len(places)} numbers, but {len(new) - len(old)} are new.")
        if earliest is not None and (new[places] != old).any():
            raise SparringError(f"--added cannot be right: number {places[new[places] != old][0]} is not an old one.")
        return places
    if earliest is None or latest is None:
        raise SparringError(f"The same seed and actions no longer give the old observations. {_ADVICE}")
    if len(doubtful := np.flatnonzero(earliest != len(new) - 1 - latest[::-1])):
        raise SparringError(f"Near number {earliest[doubtful[0]]}, old and new ones look alike in play. {_ADVICE}")
    return earliest


def _as_subsequence(wanted: np.ndarray, among: np.ndarray) -> np.ndarray | None:
    remaining = iter(enumerate(among.tolist()))
    places = [next((place for place, mark in remaining if mark == sought), -1) for sought in wanted.tolist()]
    return None if places[-1] < 0 else np.array(places)


def _parse_places(text: str, size: int) -> list[int]:
    """Numbers and Python's slices."""
    places: list[int] = []
    for part in "".join(text.split()).split(","):
        if re.fullmatch(r"\d*:\d*(:[1-9]\d*)?", part):
            places += range(size)[slice(*(int(bound) if bound else None for bound in part.split(":")))]
        elif part.isdecimal() and int(part) < size:
            places.append(int(part))
        else:
            raise SparringError(f"{part!r} is no place in an observation of {size} numbers. {_ADVICE}")
    return places


class Graft(NamedTuple):
    """New inputs start with no weight, so nothing depends on them until it has been learned."""

    game: Game
    places: np.ndarray

    def rows(self, old: np.ndarray, fill: np.ndarray | float = 0.0) -> np.ndarray:
        wider = np.full((self.game.spec.observation_size, *old.shape[1:]), fill, np.float32)
        wider[self.places] = old
        return wider

    def weights(self, old: Weights) -> Weights:
        wider = old | {"weights.0": self.rows(old["weights.0"])}
        if "input_mean" in old:
            found = survey(self.game)
            wider["input_mean"] = self.rows(old["input_mean"], found.mean)
            wider["input_scale"] = self.rows(old["input_scale"], 1 / np.maximum(found.reach, 1))
        return wider

    def agent(self, old: Agent) -> Agent:
        shape = old.architecture.model_copy(update={"observation_size": self.game.spec.observation_size})
        return new_agent(shape, self.weights(old.weights), old.temperature)

    def state(self, old: Weights, shape: Architecture) -> Weights:
        """A learner's saved state, with more inputs."""
        network = Network(shape)
        names = [name for module in (network, Critic(network, 1, 0)) for name, _ in module.named_parameters()]
        averaged = {key.removeprefix(AVERAGED): array for key, array in old.items() if key.startswith(AVERAGED)}
        wider = {AVERAGED + name: array for name, array in self.weights(averaged).items()} if averaged else {}
        for index in map(names.index, ("weights.0", "own", "other")):
            for part in ("value", "exp_avg", "exp_avg_sq"):
                if (rows := old.get(f"{index}.{part}")) is not None:
                    # With no history, Adam's first steps on the new weights would be several times too long.
                    wider[f"{index}.{part}"] = self.rows(rows, rows.mean(0) if part == "exp_avg_sq" else 0.0)
        return old | wider
