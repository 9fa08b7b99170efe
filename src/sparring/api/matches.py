"""The `match` command as a function."""

import hashlib
import itertools
import logging
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparring.api.players import find_player
from sparring.errors import SparringError
from sparring.games.protocol import Game
from sparring.games.registry import load_game
from sparring.measure.scores import score_interval
from sparring.play.contest import Result, paired_fixtures, play_contest
from sparring.records.recording import MAX_UNPACKED_BYTES, SUFFIX, GameSummary, Recording, write_recording

MAX_GAMES = 1_000_000
_GAMES_PER_FILE = 1000
_BYTES_PER_FILE = MAX_UNPACKED_BYTES // 4
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MatchReport:
    """Counts and scores are player A's."""

    game: str
    a: str
    b: str
    games: int
    wins: int
    draws: int
    losses: int
    score: float
    interval: tuple[float, float]
    distinct: int
    game_seconds: float
    recordings: list[str]
    warnings: list[str]


def match(
    game: str,
    a: str | Path,
    b: str | Path,
    *,
    games: int = 100,
    seed: int = 0,
    record: str | Path | None = None,
    slips: float = 0.0,
    on_game: Callable[[], None] | None = None,
) -> MatchReport:
    """Play A against B. Each pair of games has one seeded opening, played once from each seat.

    `record` is a folder to add recordings to. `slips` is the share of both sides' actions that go astray.
    """
    if not 1 <= games <= MAX_GAMES:
        raise SparringError(f"The number of games must be from 1 to {MAX_GAMES}, not {games}.")
    if not 0 <= slips <= 1:
        raise SparringError(f"The share of slips must be from 0 to 1, not {slips}.")
    if seed < 0:
        raise SparringError(f"The seed cannot be negative, as {seed} is.")
    loaded = load_game(game)
    random = np.random.default_rng(seed)
    fixtures = paired_fixtures(find_player(loaded, str(a)), find_player(loaded, str(b)), games, random)
    folder = None if record is None else _writable_folder(Path(record).expanduser())
    results: list[Result] = []
    recordings, warnings = [], []
    for start in range(0, games, _GAMES_PER_FILE):
        contest = play_contest(
            loaded,
            fixtures[start : start + _GAMES_PER_FILE],
            random,
            record=folder is not None,
            slips=slips,
            on_result=(lambda _: on_game()) if on_game else None,
        )
        if folder:
            recordings += [str(_save(loaded, part, folder)) for part in _file_sized(contest.results)]
        results += [result._replace(moves=None) for result in contest.results]
        warnings += contest.warnings
    for warning in warnings:
        _log.warning("%s", warning)
    scores, fingerprints = np.array([result.score for result in results]), [result.fingerprint for result in results]
    return MatchReport(
        game=loaded.spec.name,
        a=str(a),
        b=str(b),
        games=games,
        wins=int((scores > 0.5).sum()),
        draws=int((scores == 0.5).sum()),
        losses=int((scores < 0.5).sum()),
        score=float(scores.mean()),
        interval=score_interval(scores.tolist(), fingerprints),
        distinct=len(set(fingerprints)),
        game_seconds=float(np.mean([result.seconds for result in results])),
        recordings=recordings,
        warnings=warnings,
    )


def _writable_folder(folder: Path) -> Path:
    """Fail now, rather than after the games have been played."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SparringError(f"Cannot record to the folder {folder}: {error.strerror}.") from error
    return folder


def _file_sized(results: list[Result]) -> list[list[Result]]:
    """Long games on large maps are spread over several files, each well within what can be read back."""
    sizes = np.cumsum([result.moves.nbytes for result in results if result.moves is not None])
    parts = itertools.groupby(zip(sizes // _BYTES_PER_FILE, results, strict=True), key=lambda pair: pair[0])
    return [[result for _, result in part] for _, part in parts]


def _save(game: Game, results: list[Result], folder: Path) -> Path:
    moves = [result.moves for result in results if result.moves is not None]
    summaries = [
        GameSummary(
            players=(result.fixture.seating[0].name, result.fixture.seating[1].name),
            payoff=result.payoff,
            seconds=result.seconds,
            cut_off=result.cut_off,
            moves=len(table),
        )
        for result, table in zip(results, moves, strict=True)
    ]
    # Named after its content, a file can only ever replace a copy of itself.
    digest = hashlib.sha256(repr((game.spec.name, game.setup, summaries)).encode())
    for table in moves:
        digest.update(table.tobytes())
    names = (results[0].fixture.player.name, results[0].fixture.opponent.name)
    labels = ("".join(c if c.isalnum() else "_" for c in Path(name).name[-30:]) for name in names)
    path = folder / f"{'-'.join(labels)}-{digest.hexdigest()[:12]}{SUFFIX}"
    write_recording(Recording(game.spec.name, game.setup, list(game.spec.move_columns), summaries, moves), path)
    return path
