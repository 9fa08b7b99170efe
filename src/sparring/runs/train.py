"""The `train` command as a function."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.agents.agent import Agent
from sparring.agents.storage import ready_to_learn, save_agent, with_coach
from sparring.core.errors import SparringError
from sparring.core.limited import under_limits
from sparring.core.limits import FROM_RECIPE, Limits, are_alike, name_of, read_limits
from sparring.core.protocol import Game
from sparring.core.trust import require_trust, trust
from sparring.games.registry import load_game
from sparring.learning.demos import Demos
from sparring.runs.blueprint import design
from sparring.runs.defaults import new_recipe
from sparring.runs.grafts import has_marks, save_marks
from sparring.runs.hardware import workers_for
from sparring.runs.league_measures import against_fixed_opponents, measure_panel
from sparring.runs.players import NASH, find_player
from sparring.runs.recipe import Recipe
from sparring.runs.recipe_files import flatten, game_settings, read_recipe_file, resolve_recipe, user_layers
from sparring.runs.report import report
from sparring.runs.run_folder import START, Milestone, RunFolder, RunState
from sparring.runs.session import Progress, Session
from sparring.runs.tournament import Deadline
from sparring.runs.trainer import carry_on
from sparring.runtime.cluster.connection import check_address

_MAY_CHANGE_ON_RESUME = ("budget.", "compute.", "measure.", "game.workers")
_NOTHING = "random"  # As a start.
_FIRST_SHARE = 0.75  # Of the time for closing measurements, the most that one of them takes.
_ADVICE = "Choose another --out for a new run."


@dataclass(frozen=True)
class TrainingReport:
    game: str
    run: str
    agent: str  # The run's agent, as a player: its folder, or the run's Nash mixture.
    report: str  # The HTML file.
    steps: int
    seconds: float
    game_seconds: float
    players: int
    accuracy: dict[str, float]  # Of imitation on held-out games, by style and by rating.
    matching: dict[str, dict[str, Any]]  # The same, with each one's interval and number of decisions.
    scores: dict[str, dict[str, Any]]  # By fixed opponent: score, interval and games.
    exploitability: float | None  # Exact, where the game is small enough to work it out at once.


def train(
    game: str | Game,
    out: str | Path,
    *,
    recipe: str | Path | None = None,
    demos: str | Path | Sequence[str | Path] | None = None,
    start: str | Path | None = None,
    limits: str | Path | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    ray: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> TrainingReport:
    """Imitate, then harden in a league; or resume the run in `out`, which keeps whatever is not given again.

    `demos` defaults to the game's own; pass an empty list for none. `start` is an agent to fine-tune, or `random` for
    none; with one, the demos only give the league its anchors.
    `minutes` is the run's total. `settings` has dotted recipe keys. `ray` is a cluster's address, or `local`.
    On Ctrl-C the run is saved before KeyboardInterrupt is raised.
    """
    folder, layers = RunFolder(Path(out).expanduser()), user_layers(recipe, minutes, seed, settings)
    paths = [demos] if isinstance(demos, str | Path) else demos
    names = None if paths is None else [str(Path(path).expanduser().resolve()) for path in paths]

    # Everything is checked before the folder is touched.
    if ray is not None:
        check_address(ray)
    stored = folder.read_if_started()
    same_family = stored is not None and stored.game.split(":")[0] == str(game).split(":")[0].strip().lower()
    loaded = load_game(game, game_settings([stored.recipe.model_dump() if stored and same_family else {}, *layers]))
    loaded = under_limits(
        loaded, _limits_of_run(folder, stored, limits) if stored or limits else _reaction(loaded, layers)
    )
    if recipe and stored:
        # What the recipe no longer says goes back to its default, and is then a change like any other.
        fresh = flatten(new_recipe(loaded, layers).model_dump())
        layers.insert(0, {key: fresh.get(key, 0) for key in stored.recipe_keys if not key.startswith("budget.")})
    # The style that a game's defaults start from is one of its own demos'.
    sized = functools.partial(new_recipe, loaded, [{} if names is None else {"imitation.start_from": None}, *layers])
    settled = _resumed_recipe(loaded, folder, stored, layers, names) if stored else sized()
    if start is not None and stored and (stored.start or _NOTHING) != str(start):
        raise SparringError(f"{folder.path} was not started from {start}. {_ADVICE}")
    if start is None and stored and stored.start:
        require_trust(stored.start, "--start")
    is_given = any("measure.opponents" in flatten(layer) for layer in layers)
    for name in () if is_given or not stored else settled.measure.opponents:
        require_trust(name, "--set measure.opponents")
    opponents = [find_player(loaded, name) for name in settled.measure.opponents]

    # The workers start up while the demos are read.
    with workers_for(loaded, settled, None if stored else sized, ray) as (settled, shared_game):
        state, recorded = _resumed(loaded, stored, settled) if stored else _begun(loaded, settled, names)
        if recipe:
            state.recipe_keys = sorted(set(flatten(read_recipe_file(str(recipe)))) - set(flatten(settings or {})))
        first, start = None, stored.start if stored else start or loaded.default_start
        if start not in (None, _NOTHING) and state.league is None:
            state.start, first = str(start), _agent_to_tune(loaded, state, str(start))
        for name in (loaded.spec.name, *settled.measure.opponents):
            trust(name)
        with folder.locked():
            if folder.read_if_started() != stored:
                raise SparringError(f"Another process has just changed {folder.path}. Run the command again.")
            folder.save(state)
            if on_progress:
                on_progress(Progress.preparing(state))
            if not has_marks(folder.path):
                save_marks(loaded, folder.path)
            if first:
                save_agent(first, loaded, folder.agent_folder(START))
            session = Session(shared_game(), folder, state, opponents, on_progress)
            carry_on(session, recorded)
            agent, final = _measure(session)
    assert state.league is not None
    return TrainingReport(
        game=loaded.spec.name,
        run=str(folder.path),
        agent=agent,
        report=report(folder.path),
        steps=state.steps,
        seconds=state.seconds,
        game_seconds=state.game_seconds,
        players=len(state.league.members),
        accuracy={name: found.accuracy for name, found in state.matching.items()},
        matching={name: found._asdict() for name, found in state.matching.items()},
        scores={name: score._asdict() for name, score in final.scores.items()},
        exploitability=final.exploitability,
    )


def _measure(session: Session) -> tuple[str, Milestone]:
    """Rate the league and score the run's agent, which is returned as a player's name. A stop still leaves a report."""
    state, folder, league = session.state, session.folder, session.state.league
    assert league is not None

    def rate(deadline: Deadline | None) -> None:
        if state.finished_at != state.steps:
            measure_panel(session, league, deadline)
            state.finished_at = state.steps

    try:
        with session.closing() as deadline:
            # The agent's scores matter most, and come first unless the ratings decide who that is.
            if is_mixture := state.recipe.league.choose == "nash":
                rate(deadline and deadline.share(_FIRST_SHARE))
            agent = f"{NASH}{folder.path}" if is_mixture and league.results.records else str(folder.best_agent_folder())
            folder.save(state)
            player, first = find_player(session.game, agent), deadline and deadline.share(_FIRST_SHARE)
            state.final = against_fixed_opponents(session, player, first, final=True)
            rate(deadline)
    except KeyboardInterrupt:
        folder.save(state)
        report(folder.path)
        raise
    folder.save(state)
    return agent, state.final


def _agent_to_tune(game: Game, state: RunState, name: str) -> Agent:
    agent = find_player(game, name).policy
    if not isinstance(agent, Agent):
        raise SparringError(f"Training can start only from one trained agent, and {name} is not one.")
    if agent.architecture.chess:
        state.architecture = agent.architecture
    if state.architecture.coach:
        agent = with_coach(agent, state.architecture.coach)
    if agent.architecture != state.architecture:
        raise SparringError(f"The network of {name} is not this recipe's. Give the recipe that it was trained with.")
    return ready_to_learn(agent)


def _limits_of_run(folder: RunFolder, stored: RunState | None, name: str | Path | None) -> Limits | None:
    given = None if name is None else read_limits(name)
    if stored is None:
        return None if given is None or given.is_empty else given
    if given is not None and not are_alike(given, stored.limits):
        raise SparringError(f"{folder.path} was started with other limits: {name_of(stored.limits)}. {_ADVICE}")
    return stored.limits


def _reaction(game: Game, layers: list[dict[str, Any]]) -> Limits | None:
    """The recipe's reaction time, to the nearest tick. A game with no clock, or a coarse one, gets none."""
    tick = game.spec.tick_seconds
    ticks = round(new_recipe(game, layers).rollout.reaction_seconds / tick) if tick else 0
    return Limits(source=FROM_RECIPE, reaction_seconds=round(ticks * tick, 6)) if tick and ticks else None


def _begun(game: Game, recipe: Recipe, names: list[str] | None) -> tuple[RunState, Demos | None]:
    spec = game.spec
    demos = _open_demos(game, recipe, names)
    architecture = design(spec, recipe, demos.levels if demos else (), has_demos=demos is not None)
    state = RunState(
        game=spec.name,
        variant=spec.variant,
        payoff_range=spec.payoff_range,
        recipe=recipe,
        architecture=architecture,
        limits=spec.limits,
        demos=names,
        styles=demos.styles if demos else [],
    )
    return state, demos


def _resumed_recipe(
    game: Game, folder: RunFolder, stored: RunState, layers: list[dict[str, Any]], names: list[str] | None
) -> Recipe:
    spec, shape = game.spec, stored.architecture
    if (stored.variant, shape.observation_size, shape.heads) != (spec.variant, spec.observation_size, spec.heads):
        difference = "which has changed since" if stored.game == spec.name else f"not of {spec.name}"
        has_grown = spec.observation_size > shape.observation_size and spec.heads == shape.heads
        advice = (
            "If it has only gained observations, `sparring surgery` carries the run over." if has_grown else _ADVICE
        )
        raise SparringError(f"{folder.path} is a run of {stored.game}, {difference}. {advice}")
    if names is not None and names != stored.demos:
        raise SparringError(f"{folder.path} was started with other demos. {_ADVICE}")
    recipe = resolve_recipe(spec, [stored.recipe.model_dump(), *layers])
    before, after = flatten(stored.recipe.model_dump()), flatten(recipe.model_dump())
    for key, value in after.items():
        if value != before.get(key) and not key.startswith(_MAY_CHANGE_ON_RESUME):
            raise SparringError(f"{folder.path} was started with {key} = {before.get(key)}, not {value}. {_ADVICE}")
    if (recipe.budget.steps is None) != (stored.recipe.budget.steps is None):
        unit = "budget.steps" if stored.recipe.budget.steps else "minutes"
        raise SparringError(f"{folder.path} counts its budget in {unit}, and must go on doing so.")
    return recipe


def _resumed(game: Game, stored: RunState, recipe: Recipe) -> tuple[RunState, Demos | None]:
    demos = _open_demos(game, recipe, stored.demos) if stored.league is None else None
    if demos and (demos.styles, tuple(demos.levels)) != (stored.styles, stored.architecture.ratings):
        raise SparringError(f"This run was imitating {stored.styles}, but its demos have changed. {_ADVICE}")
    return stored.model_copy(update={"recipe": recipe}, deep=True), demos


def _open_demos(game: Game, recipe: Recipe, names: list[str] | None) -> Demos | None:
    shipped = [game.default_demos] if game.default_demos else []
    paths = shipped if names is None else [Path(name) for name in names]
    if paths and game.spec.name == "chess":
        raise SparringError(
            "Chess learns from PGN with `sparring chess train`. Give the model that it makes as --start."
        )
    demos, settings = Demos(game, paths, recipe) if paths else None, recipe.imitation
    styles = demos.styles if demos else []
    if settings.start_from is not None and settings.start_from not in styles:
        raise SparringError(f"imitation.start_from is {settings.start_from!r}, but the demos' styles are {styles}.")
    if settings.rating is not None and not (demos and demos.levels):
        raise SparringError("imitation.rating is set, but there are no demos with differing ratings.")
    if demos:
        demos.lessons(0)  # A recording that does not replay is refused before the run starts.
    return demos
