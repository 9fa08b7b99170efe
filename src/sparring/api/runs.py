"""The `train` command as a function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter

from sparring.agents.storage import load_agent
from sparring.errors import SparringError
from sparring.games.protocol import Game
from sparring.games.registry import load_game
from sparring.training.demos import Demos
from sparring.training.recipe_files import flatten, read_recipe_file, resolve_recipe
from sparring.training.run_folder import RunFolder, RunState
from sparring.training.session import Progress, Session
from sparring.training.trainer import carry_on
from sparring.training.workers import Workers
from sparring.training.yardsticks import score_against_fixed_opponents

_FINAL_GAMES = 100
_MAY_CHANGE_ON_RESUME = ("budget.", "compute.")


@dataclass(frozen=True)
class TrainingReport:
    game: str
    run: str
    agent: str  # The folder of the run's agent.
    steps: int
    seconds: float
    game_seconds: float
    players: int
    accuracy: dict[str, float]  # Of imitation on held-out games, by style.
    scores: dict[str, dict[str, Any]]  # By fixed opponent: score, interval and games.


def train(
    game: str,
    out: str | Path,
    *,
    recipe: str | Path | None = None,
    demos: str | Path | Sequence[str | Path] | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> TrainingReport:
    """Imitate, then harden in a league; or resume the run in `out`, which keeps whatever is not given again.

    `demos` defaults to the game's own; pass an empty list for none. `minutes` is the run's total. `settings` has dotted
    recipe keys. On Ctrl-C the run is saved before KeyboardInterrupt is raised.
    """
    loaded, folder = load_game(game), RunFolder(Path(out).expanduser())
    layers = [read_recipe_file(str(recipe))] if recipe else []
    layers += [{key: value for key, value in [("budget.minutes", minutes), ("seed", seed)] if value is not None}]
    layers += [dict(settings or {})]
    if minutes is not None:
        if "budget.steps" in flatten(settings or {}):
            raise SparringError("Give either minutes or budget.steps, not both.")
        layers += [{"budget.steps": None}]
    paths = [demos] if isinstance(demos, str | Path) else demos
    names = None if paths is None else [str(Path(path).expanduser().resolve()) for path in paths]

    # Everything is checked before the folder is touched.
    stored = folder.read_if_started()
    state = _state_to_train(loaded, folder, stored, layers, names)
    recorded = _open_demos(loaded, state) if state.league is None else None
    with Workers(state.recipe.compute) as workers, folder.locked():
        if folder.read_if_started() != stored:
            raise SparringError(f"Another process has just changed {folder.path}. Run the command again.")
        folder.save(state)
        # Events logged after the last save are replaced by the resumed run's.
        with SummaryWriter(folder.tensorboard, purge_step=state.steps + 1) as board:
            carry_on(Session(loaded, folder, state, workers, board, on_progress), recorded)
        agent = folder.best_agent_folder()
        policy = load_agent(agent, loaded.spec)
        scores = score_against_fixed_opponents(loaded, policy, _FINAL_GAMES, workers, state.recipe.seed)
    assert state.league is not None
    return TrainingReport(
        game=loaded.spec.name,
        run=str(folder.path),
        agent=str(agent),
        steps=state.steps,
        seconds=state.seconds,
        game_seconds=state.game_seconds,
        players=len(state.league.members),
        accuracy=state.accuracy,
        scores={name: score._asdict() for name, score in scores.items()},
    )


def _state_to_train(
    game: Game, folder: RunFolder, stored: RunState | None, layers: list[dict[str, Any]], demos: list[str] | None
) -> RunState:
    spec = game.spec
    if stored is None:
        defaults = {key: table for key, table in game.recipe_defaults.items() if demos is None or key != "imitation"}
        recipe = resolve_recipe(spec, [defaults, *layers])
        return RunState(game=spec.name, variant=spec.variant, recipe=recipe, demos=demos)
    advice = "Choose another --out for a new run."
    if stored.variant != spec.variant:
        difference = "which has changed since" if stored.game == spec.name else f"not of {spec.name}"
        raise SparringError(f"{folder.path} is a run of {stored.game}, {difference}. {advice}")
    if demos is not None and demos != stored.demos:
        raise SparringError(f"{folder.path} was started with other demos. {advice}")
    recipe = resolve_recipe(spec, [stored.recipe.model_dump(), *layers])
    before, after = flatten(stored.recipe.model_dump()), flatten(recipe.model_dump())
    for key, value in after.items():
        if value != before.get(key) and not key.startswith(_MAY_CHANGE_ON_RESUME):
            raise SparringError(f"{folder.path} was started with {key} = {before.get(key)}, not {value}. {advice}")
    if (recipe.budget.steps is None) != (stored.recipe.budget.steps is None):
        unit = "budget.steps" if stored.recipe.budget.steps else "minutes"
        raise SparringError(f"{folder.path} counts its budget in {unit}, and must go on doing so.")
    return stored.model_copy(update={"recipe": recipe}, deep=True)


def _open_demos(game: Game, state: RunState) -> Demos | None:
    shipped = [game.default_demos] if game.default_demos else []
    paths = shipped if state.demos is None else [Path(name) for name in state.demos]
    settings = state.recipe.imitation
    demos = Demos(game, paths, settings.max_styles) if paths else None
    styles = demos.styles if demos else []
    if settings.start_from is not None and settings.start_from not in styles:
        raise SparringError(f"imitation.start_from is {settings.start_from!r}, but the demos' styles are {styles}.")
    if state.steps and styles != state.styles:
        raise SparringError(f"This run was imitating {state.styles}, but its demos now hold {styles}.")
    state.styles = styles
    return demos
