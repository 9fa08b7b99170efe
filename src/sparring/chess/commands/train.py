"""The `chess train` command as a function."""

import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sparring.chess.commands.inputs import load_model, reading_report
from sparring.chess.model.book import Book
from sparring.chess.model.predictions import batches_of, joined
from sparring.chess.model.provenance import digests_of
from sparring.chess.rules.exports import Filters, read_export
from sparring.chess.rules.protocol import OPENING_PLIES, is_considered
from sparring.chess.scoring.matching import Figures, matching
from sparring.chess.training import personal
from sparring.chess.training.progress import Progress
from sparring.chess.training.selection import read_training_set
from sparring.chess.training.settings import HumanRecipe
from sparring.core import stopping
from sparring.core.arguments import Paths, as_paths
from sparring.core.errors import SparringError
from sparring.core.user_code import need_extra
from sparring.runs.recipe_files import NEW_RUN, check_unchanged, resolve, user_layers
from sparring.runtime.group import Group, as_given
from sparring.runtime.placement import check_memory, place

_MAY_CHANGE_ON_RESUME = ("budget.", "compute.", "learning.epochs")
_FEWEST_POSITIONS = 128  # In a worker's part of a batch.
_SIZES = "learning.batch, or the widths under network"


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
    held_out_before: Figures | None  # For a personal model, the same for the one that it adapted, at any speed.


def _check_fits(recipe: HumanRecipe) -> None:
    """The optimiser keeps each weight about eight times over, and a position has some 35 moves and 8 candidates."""
    shape = recipe.network
    weights = sum(map(math.prod, (shape.tables() | shape.matrices() | shape.heads()).values()))
    position = 35 * shape.move + 8 * shape.blocks * (shape.candidate + shape.hidden)
    check_memory(32 * weights + 12 * position * recipe.learning.batch, _SIZES)


def chess_train(
    pgn: Paths,
    out: str | Path,
    *,
    player: str | Sequence[str] | None = None,
    model: str | Path | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> ChessTrainingReport:
    """Train a human model in `out`, or resume there. On Ctrl-C the run is saved before KeyboardInterrupt is raised.

    With a `player`, one name or several, it adapts `model`, by default the shipped one, to that person.
    """
    need_extra("torch", "train")
    from sparring.chess.training.trainer import HumanRun, continue_run, run_folder
    from sparring.models.devices import memory_blamed_on, torch_restored

    names = [player] if isinstance(player, str) else list(player or [])
    if model is not None and not names:
        raise SparringError("--model is the model to adapt to a --player.")
    base = load_model(model) if names else None
    defaults = personal.DEFAULTS | {"network": base.card.architecture.model_dump()} if base else {"budget.minutes": 10}
    folder = run_folder(Path(out).expanduser())
    there = folder.read_if_started()
    stored = there if there and there.steps else None  # A run that never took a step has nothing to lose.
    recipe = resolve(
        HumanRecipe, [stored.recipe.model_dump() if stored else defaults, *user_layers(None, minutes, seed, settings)]
    )
    check_unchanged(stored.recipe if stored else recipe, recipe, _MAY_CHANGE_ON_RESUME, folder.path)
    _check_fits(recipe)
    placement = place(recipe.compute)
    if not recipe.compute.threads:
        placement = placement.at_most(recipe.learning.batch // _FEWEST_POSITIONS)

    def on_games(count: int) -> None:
        on_progress(Progress("reading", 0, count))

    adapting, origin = None, ""
    if base:
        if recipe.network != base.card.architecture:
            raise SparringError(f"A personal model has the network of the one that it adapts. {NEW_RUN}")
        export = read_export(as_paths(pgn), names, Filters(), on_games)
        training_set = personal.training_set_of(export, recipe.games.held_out_games, np.random.default_rng(recipe.seed))
        if not len(training_set.games.plies_of(training_set.taught)):
            raise SparringError(f"{export.name} makes no move in these games.")
        reader, adapting = export.reader, (base, personal.person_of(export))
        origin = f"-{zlib.crc32(base.weights['conditions'].tobytes()):08x}"
    else:
        training_set, reader = read_training_set(as_paths(pgn), recipe.games, recipe.seed, on_games)
    state = HumanRun(recipe=recipe, games=training_set.fingerprint() + origin)
    if stored and stored.games != state.games:
        raise SparringError(f"{folder.path} was started on other games. {NEW_RUN}")
    state, read = (
        stored.model_copy(update={"recipe": recipe, "version": state.version}, deep=True) if stored else state,
        reading_report(reader),
    )

    with (
        stopping.on_stop(lambda: folder.stopped("positions")),
        memory_blamed_on(_SIZES),
        torch_restored(),
        Group(placement) as group,
        folder.training(state, there, resumes=bool(stored)),
    ):
        on_progress(Progress("preparing"))
        shared = group.replicate(as_given, training_set.games)
        human, plies = continue_run(folder, state, training_set, shared, on_progress, adapting)
        games = training_set.games
        plies = plies[games.locate(plies)[1] >= OPENING_PLIES if base else is_considered(games, *games.locate(plies))]
        guesses, before_adapting = (
            joined(shared.map(each.guess, batches_of(plies))) if each else None for each in (human, base)
        )
        assert guesses is not None
        if base and len((book := Book.of(games, games.plies_of(training_set.taught | training_set.held_out))).keys):
            human.book = book
        own = digests_of(games)[
            (training_set.taught | (training_set.held_out & bool(base))).any(1)
        ]  # The book has those.
        human.learned_from = np.concatenate([own, base.learned_from]) if base else own
        human.save(folder.path)
    return ChessTrainingReport(
        model=str(folder.path),
        **read,
        games_learned_from=int(training_set.taught.any(1).sum()),
        held_out_players=len(training_set.held_out_players),
        steps=state.steps,
        seconds=state.seconds,
        ratings=human.card.ratings,
        predicts_blunders=human.card.blunders is not None,
        held_out=matching(games, plies, guesses),
        held_out_before=before_adapting and matching(games, plies, before_adapting),
    )
