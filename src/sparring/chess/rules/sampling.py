"""An even sample of the games in files of any size, in memory that depends only on the sample."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from sparring.chess.rules.games import Games
from sparring.chess.rules.pgn import Reader

STRATA, UNWANTED = 64, -1


def sample_games(
    paths: Sequence[Path],
    most: int,
    stratum_of: Callable[[np.ndarray], np.ndarray],
    random: np.random.Generator,
    on_games: Callable[[int], None],
) -> tuple[Games, Reader]:
    """Of each stratum, the `most` games that draw the lowest lots. A game that cannot be among them is never parsed.

    `stratum_of` gives each header a number below STRATA, or UNWANTED. `on_games` is told how many have been read.
    """
    bars = np.append(np.ones(STRATA), 0)
    reader = Reader(paths, lambda headers: random.random(len(headers)) < bars[stratum_of(headers)])
    parts: list[tuple[Games, np.ndarray]] = []

    def thin() -> None:
        strata = [stratum_of(games.headers) for games, _ in parts]
        every, lots = np.concatenate([[], *strata]).astype(int), np.concatenate([[], *(lots for _, lots in parts)])
        for stratum in np.flatnonzero(np.bincount(every) > most):
            bars[stratum] = np.partition(lots[every == stratum], most)[most]
        for number, (games, drawn) in enumerate(parts):
            kept = drawn < bars[strata[number]]
            parts[number] = games.take(kept), drawn[kept]
        parts[:] = [part for part in parts if len(part[1])]

    held = np.zeros(STRATA, np.int64)
    for batch in reader:
        strata = stratum_of(batch.headers)
        if len(batch):
            parts.append((batch, bars[strata] * random.random(len(batch))))
        held += np.bincount(strata, minlength=STRATA)
        if held.max() > 1.25 * most:
            thin()
            held = np.minimum(held, most)
        on_games(reader.games)
    thin()
    return Games.joined([games for games, _ in parts]), reader
