"""Work out what `train` is asked for, and check it, before the run's folder is touched."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from sparring.agents.agent import Agent, agent_in
from sparring.agents.architecture import Convolution, Transformer, UsersModule
from sparring.agents.families import family_named
from sparring.agents.storage import check_can_learn, ready_to_learn, with_coach
from sparring.core.errors import SparringError
from sparring.core.limited import under_limits
from sparring.core.limits import FROM_RECIPE, Limits, are_alike, name_of, read_limits
from sparring.core.protocol import NETWORK, Game
from sparring.core.trust import require_trust, trust
from sparring.games.registry import load_game
from sparring.learning.demos import Demos
from sparring.learning.settings import PERCEPTRON
from sparring.play.player import Player
from sparring.runs.defaults import new_recipe
from sparring.runs.defaults.networks import AUTO
from sparring.runs.network_design import design, note_what_is_left_out
from sparring.runs.players import find_player
from sparring.runs.recipe import Recipe
from sparring.runs.recipe_files import NEW_RUN, check_unchanged, flatten, game_settings, is_built_in, resolve_recipe
from sparring.runs.run_folder import RunFolder, RunState
from sparring.runs.sizing import check_fits

_MAY_CHANGE_ON_RESUME = ("budget.", "compute.", "measure.", "game.workers")
_NOTHING = "random"  # As a start.


class Request(NamedTuple):
    """What the user gave. None is what they left out."""

    game: str | Game
    layers: list[dict[str, Any]]
    recipe: str | None  # The first of the layers.
    demos: list[str] | None
    start: str | None
    limits: str | Path | None


class Plan(NamedTuple):
    game: Game
    recipe: Recipe
    sized: Callable[[int], Recipe] | None  # A new run's recipe, for a number of workers.
    resumes: RunState | None
    demos: list[str] | None
    start: str | None
    opponents: list[Player]  # To be measured against.
    recipe_name: str | None  # If it is a built-in one.

    def first_state(self, recipe: Recipe) -> tuple[RunState, Demos | None, Agent | None]:
        """With the demos that are still to be imitated, and the agent to fine-tune."""
        game = self.game
        state, demos = _resumed(game, self.resumes, recipe) if self.resumes else _begun(game, recipe, self.demos)
        if self.start is None or state.league is not None:
            return state, demos, None
        state.start = self.start
        return state, demos, _agent_to_tune(game, state, self.start)


def plan_run(request: Request, folder: RunFolder, stored: RunState | None) -> Plan:
    """A run that never took a step has nothing to lose, so other settings start it afresh."""
    try:
        return _plan(request, folder, stored)
    except SparringError:
        if stored is None or stored.steps:
            raise
    return _plan(request, folder, None)


def _network_of(start: Player, given: dict[str, Any]) -> dict[str, Any]:
    """The default network depends on the machine and the budget, so a run that fine-tunes takes its start's."""
    agent = agent_in(start.policy)
    if agent is None or agent.architecture.family != NETWORK or "network.model" in given:
        return {}
    shape = agent.architecture
    found = {"model": PERCEPTRON, "hidden": list(shape.hidden), "heads_in_order": shape.in_order}
    if shape.core:
        found["lstm"] = shape.core.size
    if shape.entities:
        found["entity_width"] = shape.entities.width
    if filters := shape.encoder(Convolution):
        is_symmetric = any(getattr(part, "symmetries", ()) for part in shape.observation)
        found |= {
            "model": "convolution",
            "channels": filters.channels,
            "blocks": filters.blocks,
            "symmetries": is_symmetric,
        }
    if attending := shape.encoder(Transformer):
        model = "convolution+transformer" if filters else "transformer"
        found |= {"model": model, "entity_width": attending.width, "attention": attending.layers}
    if (users := shape.encoder(UsersModule)) and agent.can_learn:
        found["model"] = users.name
    return {"network": found}


def _plan(request: Request, folder: RunFolder, stored: RunState | None) -> Plan:
    layers, limits, start = list(request.layers), request.limits, request.start
    same_family = stored is not None and stored.game.split(":")[0] == str(request.game).split(":")[0].strip().lower()
    game = load_game(
        request.game, game_settings([stored.recipe.model_dump() if stored and same_family else {}, *layers])
    )
    game = under_limits(game, _limits_of_run(folder, stored, limits) if stored or limits else _reaction(game, layers))
    recipe_name = request.recipe if request.recipe and is_built_in(layers[0]) else None
    if stored and recipe_name and recipe_name == stored.recipe_name:
        del layers[0]  # It may have changed since, and the run keeps it as it was.
    elif request.recipe and stored:
        # What the recipe no longer says goes back to its default, and is then a change like any other.
        fresh = flatten(new_recipe(game, layers).model_dump())
        layers.insert(0, {key: fresh.get(key, 0) for key in stored.recipe_keys if not key.startswith("budget.")})
    given = {key: value for layer in layers for key, value in flatten(layer).items()}
    if isinstance(model := given.get("network.model"), str):
        trust(model)
    elif stored:
        require_trust(stored.recipe.network.model, "--set network.model")
    if not stored and (name := start or game.default_start) not in (None, _NOTHING):
        layers.insert(bool(recipe_name), _network_of(find_player(game, str(name)), given))
    # The style that a game's defaults start from is one of its own demos'.
    own_style = {} if request.demos is None else {"imitation.start_from": None}
    sized = functools.partial(new_recipe, game, [own_style, *layers])
    recipe = _resumed_recipe(game, folder, stored, layers, request.demos) if stored else sized()
    check_fits(game, recipe)
    if start is not None and stored and (stored.start or _NOTHING) != start:
        raise SparringError(f"{folder.path} was not started from {start}. {NEW_RUN}")
    if request.start is None and stored and stored.start:
        require_trust(stored.start, "--start")
    is_given = any("measure.opponents" in flatten(layer) for layer in layers)
    for name in () if is_given or not stored else recipe.measure.opponents:
        require_trust(name, "--set measure.opponents")
    opponents = [find_player(game, name) for name in recipe.measure.opponents]
    start = stored.start if stored else start or game.default_start
    return Plan(
        game,
        recipe,
        None if stored else sized,
        stored,
        request.demos,
        None if start == _NOTHING else start,
        opponents,
        recipe_name,
    )


def _agent_to_tune(game: Game, state: RunState, name: str) -> Agent:
    agent = find_player(game, name).policy
    if not isinstance(agent, Agent):
        raise SparringError(f"Training can start only from one trained agent, and {name} is not one.")
    check_can_learn(agent, name)
    if family_named(agent.architecture.family).fixed_architecture():
        state.architecture = agent.architecture
    if state.architecture.strategy and agent.architecture.strategy:  # It goes on counting the events that it knows.
        own = state.architecture.strategy.model_copy(update={"events": agent.architecture.strategy.events})
        state.architecture = state.architecture.model_copy(update={"strategy": own})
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
        raise SparringError(f"{folder.path} was started with other limits: {name_of(stored.limits)}. {NEW_RUN}")
    return stored.limits


def _reaction(game: Game, layers: list[dict[str, Any]]) -> Limits | None:
    """The recipe's reaction time, to the nearest tick. A game with no clock, or a coarse one, gets none."""
    tick = game.spec.tick_seconds
    ticks = round(new_recipe(game, layers).rollout.reaction_seconds / tick) if tick else 0
    return Limits(source=FROM_RECIPE, reaction_seconds=round(ticks * tick, 6)) if tick and ticks else None


def _begun(game: Game, recipe: Recipe, names: list[str] | None) -> tuple[RunState, Demos | None]:
    spec = game.spec
    demos = _open_demos(game, recipe, names)
    architecture = design(game, recipe, demos.levels if demos else (), has_demos=demos is not None)
    note_what_is_left_out(spec, recipe, architecture)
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
            "If it has only gained observations, `sparring surgery` carries the run over." if has_grown else NEW_RUN
        )
        raise SparringError(f"{folder.path} is a run of {stored.game}, {difference}. {advice}")
    if names is not None and names != stored.demos:
        raise SparringError(f"{folder.path} was started with other demos. {NEW_RUN}")
    recipe = resolve_recipe(spec, [stored.recipe.model_dump(), *layers])
    if recipe.network.model == AUTO:
        recipe = resolve_recipe(spec, [recipe.model_dump(), {"network.model": stored.recipe.network.model}])
    check_unchanged(stored.recipe, recipe, _MAY_CHANGE_ON_RESUME, folder.path)
    if (recipe.budget.steps is None) != (stored.recipe.budget.steps is None):
        unit = "budget.steps" if stored.recipe.budget.steps else "minutes"
        raise SparringError(f"{folder.path} counts its budget in {unit}, and must go on doing so.")
    return recipe


def _resumed(game: Game, stored: RunState, recipe: Recipe) -> tuple[RunState, Demos | None]:
    demos = _open_demos(game, recipe, stored.demos) if stored.league is None else None
    if demos and (demos.styles, tuple(demos.levels)) != (stored.styles, stored.architecture.ratings):
        raise SparringError(f"This run was imitating {stored.styles}, but its demos have changed. {NEW_RUN}")
    return stored.model_copy(update={"recipe": recipe}, deep=True), demos


def _open_demos(game: Game, recipe: Recipe, names: list[str] | None) -> Demos | None:
    shipped = [game.default_demos] if game.default_demos else []
    paths = shipped if names is None else [Path(name) for name in names]
    demos, settings = Demos(game, paths, recipe) if paths else None, recipe.imitation
    styles = demos.styles if demos else []
    if settings.start_from is not None and settings.start_from not in styles:
        raise SparringError(f"imitation.start_from is {settings.start_from!r}, but the demos' styles are {styles}.")
    if settings.rating is not None and not (demos and demos.levels):
        raise SparringError("imitation.rating is set, but there are no demos with differing ratings.")
    if demos:
        demos.demo_rows(0)  # A recording that does not replay is refused before the run starts.
    return demos
