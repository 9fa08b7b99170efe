"""Fit a recipe's network to what the game and the demos offer."""

import dataclasses
import logging
from collections.abc import Sequence

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.architecture import Architecture, Convolution, Encoder, EntityParts, Lstm, Transformer, UsersModule
from sparring.agents.coaching import CoachShape
from sparring.agents.families import family_named
from sparring.agents.storage import new_agent
from sparring.core.errors import SparringError
from sparring.core.parts import ActionPart, Choice, EntityList, Grid, Vector, places_of
from sparring.core.protocol import OUTCOME_EVENTS, Game, GameSpec
from sparring.core.random_play import RandomPlayStatistics, cell_action, random_play_statistics
from sparring.learning.demos import strategy_shape
from sparring.learning.settings import NetworkSettings
from sparring.models import users_module
from sparring.models.symmetry import tied_weights
from sparring.runs.recipe import Recipe

_MOST_DEVIATIONS = 5
_log = logging.getLogger(__name__)


def design(game: Game, recipe: Recipe, ratings: Sequence[float] = (), *, has_demos: bool = False) -> Architecture:
    spec, settings = game.spec, recipe.network
    if fixed := family_named(spec.family).fixed_architecture():
        return fixed
    encoders = _encoders(spec, settings)
    action = _action(game, settings)
    reads_parts = any(not isinstance(encoder, EntityParts) for encoder in encoders)
    parts = [
        dataclasses.replace(p, symmetries=()) if isinstance(p, Grid) and not settings.symmetries else p
        for p in spec.observation
    ]
    events = tuple(event for event in spec.events if recipe.reward.weights.get(event) and event not in OUTCOME_EVENTS)
    return Architecture(
        observation_size=spec.observation_size,
        observation_scale=spec.observation_scale,
        heads=spec.heads,
        observation=tuple(parts) if reads_parts or action else (),
        action=action,
        encoders=encoders,
        hidden=tuple(settings.hidden),
        core=Lstm(size=settings.lstm) if settings.lstm else None,
        in_order=bool(action) and settings.heads_in_order,
        ratings=tuple(ratings),
        strategy=strategy_shape(spec, recipe) if has_demos else None,
        # Every event that is rewarded can be coached, but for the outcome.
        coach=CoachShape(events=events, most=recipe.coach.most) if recipe.coach.share and events else None,
        win_head=settings.win_head,
    )


def _encoders(spec: GameSpec, settings: NetworkSettings) -> tuple[Encoder, ...]:
    found: list[Encoder] = []
    if settings.is_users:
        parts = spec.observation or (Vector("observation", spec.observation_size),)
        features = users_module.tried(settings.model, parts, sum(spec.heads)).features
        if not features and not spec.layout.is_plain:
            raise SparringError(f"An action in {spec.name} is more than logits. Have {settings.model} return features.")
        found.append(UsersModule(name=settings.model, features=features))
    for name, kind, encoder in (
        ("convolution", Grid, Convolution(channels=settings.channels, blocks=settings.blocks)),
        ("transformer", EntityList, Transformer(width=settings.entity_width, layers=settings.attention)),
    ):
        if name in settings.model.split("+"):
            if not any(isinstance(part, kind) for part in spec.observation):
                raise SparringError(
                    f"network.model is {settings.model}, but {spec.name} has no {kind.__name__}. "
                    "`sparring check` shows its parts."
                )
            found.append(encoder)
    if settings.wants_entities and spec.entities:
        asked = settings.model_dump(include={"attention", "scatter", "pointer"})
        found.append(EntityParts(layout=spec.entities, width=settings.entity_width, **asked))
    return tuple(found)


def _action(game: Game, settings: NetworkSettings) -> tuple[ActionPart, ...]:
    """Empty if one flat layer of logits will do, which is the fastest head."""
    spec = game.spec
    if settings.is_users and spec.layout.is_plain and not _encoders(spec, settings)[0].features:  # type: ignore[union-attr]
        return ()
    if "convolution" in settings.model.split("+") and (cell := cell_action(game)):
        return (cell,)
    parts = spec.action or tuple(Choice(str(number), size) for number, size in enumerate(spec.heads))
    pointed = [seen for seen in spec.observation if any(getattr(part, "into", None) == seen.name for part in parts)]
    points = any(
        ("convolution" if isinstance(seen, Grid) else "transformer") in settings.model.split("+") for seen in pointed
    )
    has_order = settings.heads_in_order and (len(parts) > 1 or bool(getattr(parts[0], "paths", ())))
    return parts if points or has_order or not spec.layout.is_plain else ()


def note_what_is_left_out(spec: GameSpec, recipe: Recipe, architecture: Architecture) -> None:
    if family_named(spec.family).fixed_architecture():
        if recipe.network != NetworkSettings() or recipe.strategy.share or recipe.coach.share:
            _log.warning(
                "%s has a model of its own, so the network, strategy and coach settings are left out.", spec.name
            )
        return
    if recipe.network.wants_entities and not (architecture.entities or architecture.encoder(Transformer)):
        _log.warning("%s lists no entities, so the network has no attention, scatter or pointer.", spec.name)
    if recipe.strategy.share and not architecture.strategy:
        lacking = "there are no demos to draw one from" if spec.strategy_events else f"{spec.name} has no build order"
        _log.warning("The agent follows no strategy z: %s.", lacking)
    if recipe.coach.share and not architecture.coach:
        _log.warning("The agent takes no coach: reward.weights rewards none of the events of %s.", spec.name)


def untrained(game: Game, architecture: Architecture, recipe: Recipe) -> Agent:
    weights = family_named(architecture.family).first_weights(architecture, recipe.seed)
    for name, first in tied_weights(game, architecture).items() if recipe.network.symmetries else ():
        weights[name] = weights[name].ravel()[first].reshape(weights[name].shape)
    if architecture.observation_scale is None:
        found = random_play_statistics(game)
        units = input_units(found, architecture, recipe.network.standardise_inputs)
        weights |= {"input_mean": found.mean, "input_scale": 1 / units}
    return new_agent(architecture, weights)


def input_units(found: RandomPlayStatistics, architecture: Architecture, by_deviation: bool = False) -> np.ndarray:
    """What each input is divided by.

    Usually only large ones shrink, since a small one may just be rare. By deviation, as in OpenAI Five, a rare one is
    magnified up to a limit, and is then learned from as quickly as the others. A grid's cells and a list's rows are
    all scaled alike.
    """
    units = np.maximum(found.reach, 1)
    units = np.maximum(found.deviation, units / _MOST_DEVIATIONS) if by_deviation else units
    for part in filter(architecture.is_encoded, architecture.parts):
        place = places_of(architecture.parts)[part.name]
        alike = (
            ()
            if isinstance(part, Vector)
            else (1, 2)
            if isinstance(part, Grid) and not part.channels_last
            else range(len(part.shape) - 1)
        )
        largest = found.largest[place].reshape(part.shape).max(tuple(alike), keepdims=True)
        units[place] = np.broadcast_to(np.maximum(largest, 1), part.shape).ravel()
    return units
