"""The `chess review` command as a function."""

import contextlib
import dataclasses
import datetime
import itertools
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sparring.chess.commands.inputs import load_model, reading_report
from sparring.chess.engines import stockfish
from sparring.chess.model.model import HumanModel
from sparring.chess.review.crowd import RatingGroup, read_groups
from sparring.chess.review.judge import Judge
from sparring.chess.review.lessons import Row, Studied, lessons, study, summary
from sparring.chess.review.mistakes import evidence_for, mistakes_in
from sparring.chess.review.rating import estimate_rating
from sparring.chess.review.study import STUDY, study_of
from sparring.chess.rules.exports import Filters, common_player, read_export
from sparring.chess.rules.pgn_files import find_pgn_files
from sparring.chess.training.progress import Progress
from sparring.core import stopping
from sparring.core.arguments import Paths, as_paths, seeded
from sparring.core.errors import SparringError
from sparring.core.outputs import OutputFiles, is_same_file
from sparring.runtime.threads import Threads
from sparring.web.page_files import page_kind, sealed

_STEP, _CROWDS_RATING, _CROWDS_GAMES, _RECENT_GAMES = 200, 1500, 300, 20
_NO_ENGINE = (
    "{:,} of the games have no evaluations and there is no engine, so in those only material lost by force and mates "
    "are shown. For the rest, install Stockfish or give --engine; or export from Lichess with evaluations."
)
_PAGE = page_kind("review", "<title>Lessons for ")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ChessReview:
    player: str | None  # None for a crowd.
    games: int  # Reviewed.
    moves: int
    duplicates: int
    skipped: dict[str, int]
    skipped_examples: list[dict[str, Any]]
    rating: float  # That the lessons are for.
    rating_source: str  # given, file, estimate or default.
    estimated_rating: float | None  # From the moves alone, on Lichess's scale.
    estimated_interval: tuple[float, float] | None
    target: float
    evidence: dict[str, int]  # Games, by what judged them: file, engine or material.
    engine: str | None
    lessons: list[Row]
    mistakes: list[Row]  # All of them, the most worth learning from first.
    notes: list[str]
    report: str | None
    study: str | None


def chess_review(
    pgn: Paths,
    player: str | Sequence[str] | None = None,
    *,
    rating: float | None = None,
    target: float | None = None,
    since: str | datetime.date | None = None,
    speed: str | Sequence[str] = (),
    last: int | None = None,
    engine: str | None = None,
    model: str | Path | None = None,
    html: str | Path | None = None,
    study: str | Path | None = None,
    force: bool = False,
    seed: int = 0,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> ChessReview:
    """Find the mistakes that stronger players have outgrown: in one player's games, or in a crowd's at one rating.

    `player` is one name or several. `engine` is Stockfish if that is installed; `"none"` does without. `force`
    replaces output files that a review did not write.
    """
    paths, filters, human = _games_in(as_paths(pgn), study), Filters.parse(since, speed), load_model(model)
    outputs = OutputFiles(paths, force=force)
    page, chapters = outputs.file(html or None, _PAGE), outputs.file(study or None, STUDY)
    if not all(value is None or 100 <= value <= 4000 for value in (rating, target)) or (last is not None and last < 1):
        raise SparringError("A rating must be from 100 to 4000, and --last at least 1.")
    names = [player] if isinstance(player, str) else list(player or [])
    names = names or list(filter(None, [common_player(paths)]))
    notes, name, estimate, duplicates = list[str](), None, None, 0

    def on_games(count: int) -> None:
        on_progress(Progress("reading", 0, count))

    judge, command = None, stockfish() if engine is None else engine
    with stopping.on_stop(lambda: _stopped(judge)), contextlib.ExitStack() as stack:
        judge = Judge(command, stack) if command and command != "none" else None
        threads = stack.enter_context(Threads())  # They end first, since they use the judge.
        if names:
            games, sides, name, reader, duplicates = read_export(paths, names, filters, on_games)
            latest = np.arange(len(games))[-(last or len(games)) :]
            groups = [RatingGroup(games.take(latest), sides[latest])]
            if not len(plies := groups[0].games.plies_of(groups[0].sides)):
                raise SparringError(f"{name} makes no move in these games.")
            on_progress(Progress("estimating the rating"))
            estimate = estimate_rating(load_model(None), groups[0].games, plies, threads.map)
            rating, source = (rating, "given") if rating else _rating_of(groups[0], estimate.rating)
            ratings = _within(human, rating, target, notes)
        else:
            rating, source = (rating, "given") if rating else (_CROWDS_RATING, "default")
            ratings = _within(human, rating, target, notes)
            pair = rating, rating + ratings[1] - ratings[0]
            groups, reader = read_groups(paths, pair, filters, last or _CROWDS_GAMES, seeded(seed), on_games)
        studied = [_studied(group, human, ratings, judge, threads, on_progress) for group in groups]
        on_progress(Progress("choosing examples"))
        found = lessons(groups[0].games, studied[0], judge, threads.map)
    moves = [len(group.games.plies_of(group.sides)) for group in groups]
    for lesson in found:
        counts = (sum(each.diagnosis.cause == lesson["cause"] for each in group) for group in studied)
        rates = [100 * count / made if made else None for count, made in zip(counts, moves, strict=True)]
        lesson["per_100_moves"], lesson["per_100_moves_at_target"] = [*rates, None][:2]
    games = groups[0].games
    evidence = Counter[str](evidence_for(games, game, judge) for game in range(len(games)))
    notes += [_NO_ENGINE.format(evidence["material"])] if evidence["material"] else []
    for note in notes:
        _log.warning("%s", note)
    review = ChessReview(
        player=name,
        **{**reading_report(reader), "games": len(games)},
        moves=moves[0],
        duplicates=duplicates,
        rating=rating,
        rating_source=source,
        estimated_rating=estimate and estimate.rating,
        estimated_interval=estimate and estimate.interval,
        target=ratings[1],
        evidence=dict(evidence),
        engine=judge.name if judge else None,
        lessons=found,
        mistakes=[summary(games, each) for each in sorted(studied[0], key=lambda each: -each.priority)],
        notes=notes,
        report=str(page.path) if page else None,
        study=str(chapters.path) if chapters else None,
    )
    if page:
        from sparring.chess.pages.review_page import render_review

        page.write(sealed(render_review(dataclasses.asdict(review))))
    if chapters:
        chapters.write(study_of(found, ratings[1]))
    return review


def _games_in(paths: list[Path], study: str | Path | None) -> list[Path]:
    """An earlier review may have left its study in a folder of games. That is no input, unless it is named as one."""
    files, own = find_pgn_files(paths), Path(study).expanduser() if study else None
    if own and own.is_file() and STUDY.may_replace(own) and not any(is_same_file(own, path) for path in paths):
        return [file for file in files if not is_same_file(own, file)] or files
    return files


def _stopped(judge: Judge | None) -> stopping.Stopped:
    if not (judge and judge.verdicts):
        return stopping.Stopped()
    kept = f"The engine's verdicts on {judge.verdicts:,} positions are kept, so the same command goes on from there."
    return stopping.Stopped(f"{kept} No report was written.")


def _rating_of(group: RatingGroup, estimate: float) -> tuple[float, str]:
    """Other sites' ratings, and FIDE's, are on other scales."""
    headers = group.games.headers
    stated = headers["ratings"][group.sides & headers["is_lichess"][:, None]]
    stated = stated[np.isfinite(stated)][-_RECENT_GAMES:]
    return (round(float(np.median(stated))), "file") if len(stated) else (estimate, "estimate")


def _within(model: HumanModel, rating: float, target: float | None, notes: list[str]) -> tuple[float, float]:
    """The two ratings that the model is asked about."""
    if target is not None and target <= rating:
        raise SparringError(f"The target, {target:g}, must be above the rating, {rating:g}.")
    if model.card.ratings is None:
        raise SparringError("This model was trained on games without ratings, so it cannot compare two.")
    (low, high), wanted = model.card.ratings, rating + _STEP if target is None else target
    own = min(max(rating, low), max(low, high - _STEP))
    aim = min(wanted if wanted > own and target is not None else max(wanted, own + _STEP), high)
    if (own, aim) != (rating, wanted):
        notes.append(f"The model knows ratings from {low:g} to {high:g}, so it compares {own:g} with {aim:g}.")
    return own, aim


def _studied(
    group: RatingGroup,
    model: HumanModel,
    ratings: tuple[float, float],
    judge: Judge | None,
    threads: Threads,
    on_progress: Callable[[Progress], None],
) -> list[Studied]:
    def of_game(game: int) -> list[Studied]:
        mistakes = mistakes_in(group.games, game, group.sides[game], judge, load_model(None))
        return study(group.games, mistakes, model, ratings) if mistakes else []

    found, count, step = list[Studied](), len(group.games), 8 * threads.count
    for start in range(0, count, step):
        on_progress(Progress("reviewing", start / count, start))
        found += itertools.chain(*threads.map(of_game, range(start, min(start + step, count))))
    return found
