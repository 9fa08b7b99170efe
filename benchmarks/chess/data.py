"""The Lichess games and Maia-1 files that the chess figures are measured on."""

import csv
import functools

import numpy as np

from benchmarks.common import OUTSIDE_DATA
from sparring.chess.model.predictions import Guesses, batches_of, joined
from sparring.chess.rules.games import Games, as_strings
from sparring.chess.rules.pgn import Reader
from sparring.chess.rules.pgn_files import zstd
from sparring.chess.scoring.matching import Sample, sample_of
from sparring.chess.training.selection import read_training_set
from sparring.chess.training.settings import Selection
from sparring.runtime.threads import Threads

DATA = OUTSIDE_DATA / "chess"
TRAIN, TEST, MAIA = DATA / "games/train.pgn.zst", DATA / "games/test.pgn.zst", DATA / "maia1"


@functools.cache
def scored_games() -> Sample:
    return sample_of(Games.joined(list(Reader([TEST]))))


@functools.cache
def training_games() -> Games:
    return Games.joined(list(Reader([TRAIN])))


def held_out_players() -> list[str]:
    """Those that the shipped model's training left out, found by making its choice again."""
    return read_training_set([TRAIN], Selection(), 0, lambda _: None)[0].held_out_players


def seats_of(games: Games, name: str) -> np.ndarray:
    return as_strings(games.headers["players"]) == name.encode()


def reference() -> tuple[Sample, list[dict[str, str]]]:
    """The 36,000 published positions, and Maia-1's row for each."""
    sample = scored_games()
    sites = [site.decode() for site in as_strings(sample.games.headers["site"])]
    first = dict(zip(sites, sample.games.first.tolist(), strict=True))
    with zstd.open(MAIA / "test-predictions.tsv.zst", "rt") as file:
        rows = {first[row["site"]] + int(row["ply"]): row for row in csv.DictReader(file, delimiter="\t")}
    kept = np.isin(sample.plies, list(rows))
    assert kept.sum() == len(rows), "The protocol here leaves out a published position."
    return sample._replace(plies=sample.plies[kept], bins=sample.bins[kept]), [rows[ply] for ply in sorted(rows)]


def ask(guess, games: Games, plies: np.ndarray, batch: int = 256) -> Guesses:
    with Threads() as threads:
        return joined(threads.map(functools.partial(guess, games), batches_of(plies, batch)))
