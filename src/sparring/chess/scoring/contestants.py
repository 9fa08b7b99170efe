"""What can be scored: a human model, a set of Maia networks, or an engine at one depth."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparring.chess.engines import Engine
from sparring.chess.model.model import HumanModel
from sparring.chess.model.predictions import Guesses, joined
from sparring.chess.rules.games import Games
from sparring.chess.rules.protocol import BIN, shared_bin
from sparring.core.errors import SparringError
from sparring.core.privacy import public_name
from sparring.core.user_code import need_extra

Guess = Callable[[Games, np.ndarray], Guesses]


class Contestant(NamedTuple):
    name: str
    guess: Guess
    at_rating: dict[int, Guess]  # By bin: the guesses when told to play like it, whoever the players are.
    batch: int = 256
    model: HumanModel | None = None


def open_model(paths: Sequence[Path], load: Callable[[Path | None], HumanModel]) -> Contestant:
    """One model's folder; or Maia files, or a folder of them. With no path, the shipped model."""
    for path in paths:
        if not path.exists():
            raise SparringError(f"{path} does not exist.")
    files = [file for path in paths for file in (sorted(path.glob("[!.]*.pb.gz")) if path.is_dir() else [path])]
    if len(paths) > 1 and any(path.is_dir() for path in paths):
        raise SparringError("Give --model once for a model's folder, or once for each of several Maia files.")
    if files:
        return _maias(files)
    model = load(paths[0] if paths else None)
    low, high = map(int, model.card.ratings or (0, 0))
    told: dict[int, Guess] = {b: functools.partial(model.guess, rating=b + BIN / 2) for b in range(low, high, BIN)}
    return Contestant(public_name(paths[0].resolve().name) if paths else "sparring", model.guess, told, model=model)


def _maias(files: list[Path]) -> Contestant:
    need_extra("torch", "train")
    from sparring.chess.scoring.maia import Maia

    networks = [Maia(file) for file in files]
    rated = {network.rating: network for network in networks if network.rating}
    if len(networks) == 1:
        return Contestant(networks[0].name, networks[0].guess, {level: one.guess for level, one in rated.items()}, 32)
    if len(rated) < len(networks):
        raise SparringError("Several Maia files need different ratings in their names, as maia-1500.pb.gz has.")

    def nearest(games: Games, plies: np.ndarray) -> Guesses:
        levels = np.array(sorted(rated))
        chosen = levels[np.abs(shared_bin(games.headers[games.locate(plies)[0]])[:, None] - levels).argmin(1)]
        found = joined(rated[level].guess(games, plies[chosen == level]) for level in np.unique(chosen))
        return Guesses(*(column[np.argsort(np.argsort(chosen, kind="stable"))] for column in found))

    return Contestant("Maia, nearest rating", nearest, {level: rated[level].guess for level in sorted(rated)}, 32)


def open_engine(command: str, depths: Sequence[int], stack: contextlib.ExitStack) -> list[Contestant]:
    engine = Engine(command, stack)
    return [
        Contestant(f"{engine.name}, depth {depth}", functools.partial(engine.guess, depth=depth), {}, 4)
        for depth in depths
    ]
