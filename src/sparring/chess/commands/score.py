"""The `chess score` command as a function."""

import contextlib
import dataclasses
import functools
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sparring.chess.commands.inputs import load_model, reading_report
from sparring.chess.model.model import HumanModel
from sparring.chess.model.predictions import Guesses, batches_of, joined
from sparring.chess.model.provenance import digests_of
from sparring.chess.rules.games import Games
from sparring.chess.rules.pgn_files import find_pgn_files
from sparring.chess.scoring import blunder_scores
from sparring.chess.scoring.contestants import Contestant, Guess, open_engine, open_model
from sparring.chess.scoring.matching import Figures, Sample, by_bin, read_sample, summary, why_empty
from sparring.chess.training.progress import Progress
from sparring.core import stopping
from sparring.core.arguments import Paths, as_paths, seeded
from sparring.core.errors import SparringError
from sparring.core.outputs import OutputFiles
from sparring.runtime.threads import Threads
from sparring.web.page_files import page_kind, sealed

_PER_BIN, _PER_BIN_WITH_ENGINE, _PER_BIN_AT_EACH_RATING = 100_000, 300, 4000
_TOLD_RATINGS = range(1100, 2000, 100)  # The paper's.
_DEEPEST = 40
_PAGE = page_kind("report of scores", ": predicting people&#39;s moves</title>")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ChessScore:
    name: str
    games: int  # Read, whether or not the protocol uses them.
    skipped: dict[str, int]  # By reason.
    skipped_examples: list[dict[str, Any]]
    positions: int
    accuracy: float | None
    interval: tuple[float, float] | None
    nll: float | None
    nll_interval: tuple[float, float] | None
    bins: dict[str, Figures]
    by_quality: dict[str, Figures]  # By the points of win probability that the move cost.
    others: list[Figures]  # The same figures for each further depth of the engine, on the same positions.
    blunder_accuracy: float | None
    blunders: Figures | None
    by_model_rating: dict[str, dict[str, Figures]]  # Then by the players' bin. Measured only for a report.
    training_games: int  # Of those sampled, how many the model learned from.
    training_note: str | None  # What was done about them.
    report: str | None


class _Asker:
    def __init__(self, games: Games, threads: Threads, on_progress: Callable[[Progress], None]) -> None:
        self._games, self._threads, self._on_progress = games, threads, on_progress

    def __call__(self, phase: str, guess: Guess, batch: int, plies: np.ndarray) -> Guesses:
        found: list[Guesses] = []
        batches, step = batches_of(plies, batch), 8 * self._threads.count
        for start in range(0, len(batches), step):
            self._on_progress(Progress(phase, start / len(batches), start * batch))
            found += self._threads.map(functools.partial(guess, self._games), batches[start : start + step])
        return joined(found)


def chess_score(
    pgn: Paths,
    *,
    model: Paths | None = None,
    engine: str | None = None,
    depth: int | Sequence[int] | None = None,
    per_bin: int | None = None,
    html: str | Path | None = None,
    force: bool = False,
    seed: int = 0,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> ChessScore:
    """Score the `model`; or with none given, the `engine`; or with neither, the shipped model.

    Games that the model learned from are left out. `force` replaces a file that is not such a report.
    """
    depths = [depth] if isinstance(depth, int) else list(dict.fromkeys(depth or [1]))
    if depth is not None and engine is None:
        raise SparringError("--depth needs --engine.")
    if not all(1 <= plies <= _DEEPEST for plies in depths):
        raise SparringError(f"--depth must be from 1 to {_DEEPEST}.")
    if per_bin is not None and per_bin < 1:
        raise SparringError("--per-bin must be at least 1.")
    files, random, scored = find_pgn_files(as_paths(pgn)), seeded(seed), list[Figures]()
    page = OutputFiles(files, force=force).file(html, _PAGE)
    with stopping.on_stop(lambda: _stopped(scored)), contextlib.ExitStack() as stack:
        field = [open_model(as_paths(model or []), load_model)] if model or engine is None else []
        field += [] if engine is None else open_engine(engine, depths, stack)
        threads = stack.enter_context(Threads())  # They end first, since they use the engine.
        per_bin = per_bin or (_PER_BIN if engine is None else _PER_BIN_WITH_ENGINE)
        sample, reader = read_sample(files, per_bin, random, lambda n: on_progress(Progress("reading", 0, n)))
        sample, known, note = _unseen(sample, human := field[0].model)
        sample, ask = sample.thinned(per_bin, random), _Asker(sample.games, threads, on_progress)
        blunders = _blunders(human, sample, per_bin, ask, random) if human else None
        if not len(sample.plies) and not blunders:
            raise SparringError(f"None of the {reader.games:,} games can be scored: {why_empty(sample)}.")
        _warn_of_ratings(human, sample)
        for each in field:
            scored.append(summary(each.name, sample, ask(each.name, each.guess, each.batch, sample.plies)))
        first, *others = scored
        found = ChessScore(
            **first,
            **reading_report(reader),
            others=others,
            blunder_accuracy=blunders["with_metadata"]["accuracy"] if blunders else None,
            blunders=blunders,
            by_model_rating=_at_each_rating(field[0], sample.thinned(_PER_BIN_AT_EACH_RATING, random), ask)
            if page
            else {},
            training_games=known,
            training_note=note,
            report=str(page.path) if page else None,
        )
    if page:
        from sparring.chess.pages.score_page import render_score  # Matplotlib is slow to import.

        page.write(sealed(render_score(dataclasses.asdict(found))))
    return found


def _stopped(scored: list[Figures]) -> stopping.Stopped:
    said = ["{name} had matched {accuracy:.3f} of {positions:,} moves.".format(**f) for f in scored if f["positions"]]
    return stopping.Stopped(" ".join([*said, stopping.NOTHING_KEPT]))


def _unseen(sample: Sample, model: HumanModel | None) -> tuple[Sample, int, str | None]:
    """The sample without the games that the model learned from, their number, and a sentence about them."""
    is_known = np.isin(digests_of(sample.games), model.learned_from) if model else np.zeros(0, bool)
    if not (count := int(is_known.sum())):
        return sample, 0, None
    rest, found = sample.without(is_known), f"The model learned from {count:,} of the {len(is_known):,} games sampled"
    if len(rest.plies):
        return rest, count, f"{found}, and those are left out."
    note = f"{found}, and no others can be scored. These figures show its memory, not how well it predicts."
    _log.warning("%s", note)
    return sample, count, note


def _warn_of_ratings(model: HumanModel | None, sample: Sample) -> None:
    if model and (span := model.card.ratings) and ((sample.bins < span[0]) | (sample.bins >= span[1])).any():
        _log.warning("The model was trained on ratings from %g to %g. Players outside that count as the nearer.", *span)


def _at_each_rating(contestant: Contestant, sample: Sample, ask: _Asker) -> dict[str, dict[str, Figures]]:
    told = {level: guess for level, guess in contestant.at_rating.items() if level in _TOLD_RATINGS}
    return {
        str(level): by_bin(sample, ask(f"as rating {level}", guess, contestant.batch, sample.plies))
        for level, guess in (told or contestant.at_rating).items()
    }


def _blunders(model: HumanModel, sample: Sample, most: int, ask: _Asker, random: np.random.Generator) -> Figures | None:
    games, scale = sample.games, model.card.blunders
    plies, true_rate = blunder_scores.balanced(games, sample.considered, most, random)
    if not (scale and len(plies)):
        return None
    from_board = functools.partial(
        ask, "blunders from the board", functools.partial(model.guess, board_alone=True), 256
    )
    chances = {"with_metadata": ask("blunders", model.guess, 256, plies), "board_alone": from_board(plies)}
    figures = {
        name: blunder_scores.foresight(games, plies, true_rate, guesses.blunder, scale.base_rate)
        for name, guesses in chances.items()
    }
    return {"rate": true_rate, **figures, "common_positions": blunder_scores.trap_foresight(games, from_board)}
