"""Take a chess run from wherever it stands to a calibrated model."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np

from sparring.chess.model.model import HumanCard, HumanModel, Person
from sparring.chess.rules.games import Games
from sparring.chess.training.calibration import calibrated
from sparring.chess.training.learner import HumanModelLearner
from sparring.chess.training.personal import blended
from sparring.chess.training.progress import Progress
from sparring.chess.training.selection import TrainingSet
from sparring.chess.training.settings import HumanRecipe
from sparring.learning.imitation_loop import imitate
from sparring.runs.budget import BudgetMeter
from sparring.runs.checkpoints import Checkpointed, CheckpointFolder
from sparring.runtime.group import Replicas

_STUDENT = "student"
_CALIBRATION_PLIES, _BASE_RATE_PLIES = 150_000, 2_000_000
_RARE = 0.005  # The trained range leaves out this share of the ratings at each end.


class HumanRun(Checkpointed):
    format: Literal["sparring chess run"] = "sparring chess run"
    version: Literal[1, 2] = 2
    recipe: HumanRecipe
    games: str  # A digest of those chosen, and of any model that is adapted.
    seen: int = 0  # How far the order of examples has been followed, over all epochs.
    losses: list[tuple[int, float]] = []  # Steps, and the mean loss on the moves of the round that ended there.


def run_folder(path: Path) -> CheckpointFolder[HumanRun]:
    return CheckpointFolder(path, HumanRun)


def _sample(plies: np.ndarray, most: int, seed: int) -> np.ndarray:
    return np.sort(np.random.default_rng(seed).choice(plies, min(most, len(plies)), replace=False))


def _uncalibrated_card(training_set: TrainingSet, recipe: HumanRecipe) -> HumanCard:
    headers, span = training_set.games.headers, None
    if len(ratings := headers["ratings"][training_set.taught & ~np.isnan(headers["ratings"])]):
        low, high = np.quantile(ratings, [_RARE, 1 - _RARE]).tolist()
        span = low // 100 * 100, high // 100 * 100 + 100
    return HumanCard(
        architecture=recipe.network,
        ratings=span,
        has_time_controls=not np.isnan(headers["base"]).all(),
        has_results=not np.isnan(headers["result"]).all(),
    )


def continue_run(
    folder: CheckpointFolder[HumanRun],
    state: HumanRun,
    training_set: TrainingSet,
    shared: Replicas[Games],
    on_progress: Callable[[Progress], None],
    adapting: tuple[HumanModel, Person] | None = None,
) -> tuple[HumanModel, np.ndarray]:
    """Returns the model, and the held-out plies that calibrated it. `adapting` is a model to make one person's."""
    recipe, games = state.recipe, training_set.games
    taught = games.plies_of(training_set.taught)
    learners = shared.group.replicate(
        HumanModelLearner, shared, taught, recipe, adapting[0].weights if adapting else None
    )
    if saved := folder.load_tensors(state):
        learners.call(HumanModelLearner.restore, saved[_STUDENT])
    learner, meter = learners.local, BudgetMeter(state, recipe.budget)

    def progress(seen: float) -> float:
        return max(meter.done, seen / (recipe.learning.epochs * len(taught)))

    def save() -> None:
        folder.save(state, {_STUDENT: learner.state()})

    def after_batch(positions: int) -> None:
        meter.count(positions)
        loss = state.losses[-1][1] if state.losses else None
        on_progress(Progress("learning", min(progress(state.seen), 1), state.steps, state.seconds, loss))
        meter.checkpoint(save)

    def after_round(seen: int, losses: list[float]) -> None:
        state.seen = seen
        if losses:
            state.losses.append((state.steps, round(float(np.mean(losses)), 4)))
        if progress(seen) >= 1:
            save()

    with meter.running():
        imitate(
            learners, state.seen, progress, np.random.default_rng([recipe.seed, state.steps]), after_batch, after_round
        )
    on_progress(Progress("calibrating", 1, state.steps, state.seconds))
    weights = {name: values.astype(np.float16) for name, values in learner.weights().items()}
    held_out = _sample(games.plies_of(training_set.held_out), _CALIBRATION_PLIES, recipe.seed)
    if adapting:
        return blended(adapting[0], learner.weights(), training_set, adapting[1], shared.map), held_out
    model = HumanModel(_uncalibrated_card(training_set, recipe), weights)
    if len(held_out):
        model.card = calibrated(model, games, _sample(taught, _BASE_RATE_PLIES, recipe.seed), held_out, shared.map)
    return model, held_out
