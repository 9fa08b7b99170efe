"""Give a network more inputs without changing what it computes (Berner et al. 2019, Appendix B).

A run keeps a hash for each number in an observation, of its values in one fixed stretch of random play. Once
the game has changed, the hashes show where the old numbers now stand.
"""

import re
import zlib
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture, UsersModule
from sparring.agents.files import arrays_in
from sparring.agents.storage import new_agent
from sparring.core.errors import SparringError
from sparring.core.files import write_whole
from sparring.core.parts import SEAT, Grid, Vector, places_of
from sparring.core.protocol import Game, Options
from sparring.core.random_play import random_play_statistics, random_steps
from sparring.learning.learner import AVERAGED, CRITIC
from sparring.learning.optimiser import by_name
from sparring.models.network import Network
from sparring.runs.network_design import input_units
from sparring.runs.run_folder import RunFolder

_DECISIONS, _SECONDS, _NUMBERS = 2000, 0.5, 1 << 24  # The most that marking may take.
_ADVICE = "Say which numbers are new with --added, such as 12,40:44."


def _hashes(game: Game, decisions: int) -> np.ndarray:
    seen, count = [], 0
    for step in random_steps(game.spec, game.matches(1, Options()), 1, np.random.default_rng(0)):
        seen.append(step.observation.astype(np.float32))
        if (count := count + len(step.match)) >= decisions:
            break
    return np.array([zlib.crc32(column.tobytes()) for column in np.concatenate(seen).T], np.uint32)


def save_hashes(game: Game, run: Path) -> None:
    spec = game.spec
    decisions = int(max(1, min(_DECISIONS, _SECONDS / (spec.decision_cost or 1e-9), _NUMBERS / spec.observation_size)))
    arrays = {"marks": _hashes(game, decisions), "decisions": np.array([decisions])}
    write_whole(RunFolder(run).hashes, safetensors.numpy.save(arrays))


def has_hashes(run: Path) -> bool:
    return RunFolder(run).hashes.exists()


def old_places(game: Game, run: Path, added: str | None) -> np.ndarray:
    """Where each number that the run has seen is in the game's present observation."""
    with arrays_in(RunFolder(run).hashes) as stored:
        old, decisions = stored["marks"], min(int(stored["decisions"][0]), _DECISIONS)
    new = _hashes(game, decisions)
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


class InputWidening:
    """New inputs start with no weight, so nothing depends on them until it has been learned."""

    def __init__(self, game: Game, old: Architecture, places: np.ndarray) -> None:
        """`places` says where each old number now is."""
        self._game, self._old, self.places, spec = game, old, places, game.spec
        if old.encoder(UsersModule):
            raise SparringError("Surgery cannot tell which weights of your own model read which numbers.")
        kept = {part.name: getattr(part, "symmetries", ()) for part in old.observation}
        parts = [replace(p, symmetries=kept.get(p.name, ())) if isinstance(p, Grid) else p for p in spec.observation]
        changes = {"observation_size": spec.observation_size, "observation": tuple(parts) if old.observation else ()}
        self.architecture = old.model_copy(update=changes)
        self._wider = self._inputs_of_weights()

    def _inputs_of_weights(self) -> dict[str, tuple[int, np.ndarray, int]]:
        """For each weight that reads the observation: that axis, where its old inputs now are, and its length."""
        old, new, size = self._old, self.architecture, self.architecture.observation_size
        before, now = (np.r_[(slice(0), *shape.flat_places)].astype(int) for shape in (old, new))
        found = {"weights.0": (0, np.searchsorted(now, self.places[before]), len(now))}
        found |= dict.fromkeys([f"{CRITIC}.other", "input_mean", "input_scale"], (0, self.places, size))
        pairs: list[Any] = list(zip_longest(*(filter(shape.is_encoded, shape.parts) for shape in (old, new))))
        for number, (was, part) in enumerate(pairs):
            if type(was) is not type(part) or was.items != part.items:
                raise SparringError(
                    "Surgery adds vectors, a grid's channels and a list's features, and no other parts."
                )
            # Where its first cell's or row's numbers went.
            index = np.unravel_index(
                self.places[places_of(old.parts)[was.name]] - places_of(new.parts)[part.name].start, part.shape
            )
            is_first = isinstance(part, Grid) and not part.channels_last
            inputs, count = np.unique(index[0 if is_first else -1]), part.shape[0 if is_first else -1]
            if isinstance(part, Grid):
                seats = 1 + (Vector(SEAT, 2) in new.observation)
                inputs = (seats * np.append(inputs, count)[:, None] + np.arange(seats)).ravel()
                readers = (f"encoders.{number}.{name}" for name in ("stem.weight", "direct"))
                found |= dict.fromkeys(readers, (1, inputs, seats * (count + 1)))
            else:
                found[f"encoders.{number}.embed.weight"] = 1, inputs, count
        return found

    def _widened(self, name: str, old: np.ndarray, fill: np.ndarray | float = 0.0) -> np.ndarray:
        axis, places, length = self._wider[name]
        old = np.moveaxis(old, axis, 0)
        wider = np.full((length, *old.shape[1:]), fill, np.float32)
        wider[places] = old
        return np.ascontiguousarray(np.moveaxis(wider, 0, axis))

    def weights(self, old: Weights) -> Weights:
        fills: dict[str, np.ndarray] = {}
        if "input_mean" in old:
            found = random_play_statistics(self._game)
            fills = {"input_mean": found.mean, "input_scale": 1 / input_units(found, self.architecture)}
        return old | {name: self._widened(name, old[name], fills.get(name, 0.0)) for name in old if name in self._wider}

    def agent(self, old: Weights, temperature: float) -> Agent:
        return new_agent(self.architecture, self.weights(old), temperature)

    def state(self, old: Weights) -> Weights:
        """A learner's saved state, with more inputs."""
        old = by_name(old, list(Network(self._old).trained()))
        averaged = {key.removeprefix(AVERAGED): array for key, array in old.items() if key.startswith(AVERAGED)}
        wider = {AVERAGED + name: array for name, array in self.weights(averaged).items()}
        for key, array in old.items():
            name, _, part = key.rpartition(".")
            if name in self._wider and part != "step":
                # With no history, Adam's first steps on the new weights would be several times too long.
                wider[key] = self._widened(
                    name, array, array.mean(self._wider[name][0]) if part == "exp_avg_sq" else 0.0
                )
        return old | wider
