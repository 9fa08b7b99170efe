"""The `chess train` command as a function."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.agents.chess.predictions import batches_of, joined
from sparring.api.arguments import Paths, as_paths
from sparring.api.chess_inputs import reading_report
from sparring.chess.matching import Figures, matching
from sparring.errors import SparringError
from sparring.games.chess.protocol import is_considered
from sparring.training.chess.progress import Progress
from sparring.training.chess.selection import read_curriculum
from sparring.training.chess.settings import HumanRecipe
from sparring.training.chess.trainer import HumanRun, carry_on, run_folder
from sparring.training.recipe_files import flatten, resolve, user_layers
from sparring.training.workers import Workers

_MAY_CHANGE_ON_RESUME = ("budget.", "compute.", "learning.epochs")
_ADVICE = "Choose another --out for a new run."


@dataclass(frozen=True)
class ChessTrainingReport:
    model: str  # Its folder.
    games: int  # Read.
    skipped: dict[str, int]  # By reason.
    skipped_examples: list[dict[str, Any]]
    games_learned_from: int
    held_out_players: int
    steps: int  # Positions learned from, counting repeats.
    seconds: float
    ratings: tuple[float, float] | None
    predicts_blunders: bool
    held_out: Figures  # Move matching on held-out games: past the opening, and neither bullet nor in haste.


def chess_train(
    pgn: Paths,
    out: str | Path,
    *,
    minutes: float | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> ChessTrainingReport:
    """Train a human model in `out`, or resume there. On Ctrl-C the run is saved before KeyboardInterrupt is raised."""
    folder = run_folder(Path(out).expanduser())
    stored = folder.read_if_started()
    before = flatten(stored.recipe.model_dump()) if stored else {}
    recipe = resolve(HumanRecipe, [before or {"budget.minutes": 10}, *user_layers(None, minutes, seed, settings)])
    for key, value in flatten(recipe.model_dump()).items():
        if value != before.get(key, value) and not key.startswith(_MAY_CHANGE_ON_RESUME):
            raise SparringError(f"{folder.path} was started with {key} = {before[key]}, not {value}. {_ADVICE}")
    workers = Workers(recipe.compute)
    curriculum, reader = read_curriculum(
        as_paths(pgn), recipe.games, recipe.seed, lambda games: on_progress(Progress("reading", 0, games))
    )
    state = HumanRun(recipe=recipe, games=curriculum.fingerprint())
    if stored and stored.games != state.games:
        raise SparringError(f"{folder.path} was started on other games. {_ADVICE}")
    state, read = stored.model_copy(update={"recipe": recipe}, deep=True) if stored else state, reading_report(reader)
    with workers, folder.locked():
        if folder.read_if_started() != stored:
            raise SparringError(f"Another process has just changed {folder.path}. Run the command again.")
        folder.save(state)
        model, plies = carry_on(folder, state, curriculum, workers, on_progress)
        games = curriculum.games
        plies = plies[is_considered(games, *games.locate(plies))]
        guesses = joined(workers.map(functools.partial(model.guess, games), batches_of(plies)))
    return ChessTrainingReport(
        model=str(folder.path),
        **read,
        games_learned_from=int(curriculum.taught.any(1).sum()),
        held_out_players=len(curriculum.held_out_players),
        steps=state.steps,
        seconds=state.seconds,
        ratings=model.card.ratings,
        predicts_blunders=model.card.blunders is not None,
        held_out=matching(games, plies, guesses),
    )
