"""Fit a recipe's network to what the game and the demos offer."""

import logging
from collections.abc import Sequence

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.architecture import Architecture, EntityParts
from sparring.agents.coaching import CoachShape
from sparring.agents.storage import new_agent
from sparring.core.protocol import OUTCOME_EVENTS, Game, GameSpec
from sparring.core.random_play import Survey, survey
from sparring.learning.demos import strategy_shape
from sparring.learning.settings import NetworkSettings
from sparring.models.network import Network
from sparring.runs.recipe import Recipe

_MOST_DEVIATIONS = 5
_log = logging.getLogger(__name__)


def _coach_shape(spec: GameSpec, recipe: Recipe) -> CoachShape | None:
    """Every event that is rewarded can be coached, but for the outcome."""
    events = tuple(event for event in spec.events if recipe.reward.weights.get(event) and event not in OUTCOME_EVENTS)
    if recipe.coach.share and not events:
        _log.warning("The agent takes no coach: reward.weights rewards none of the events of %s.", spec.name)
    return CoachShape(events=events, most=recipe.coach.most) if recipe.coach.share and events else None


def design(spec: GameSpec, recipe: Recipe, ratings: Sequence[float] = (), *, has_demos: bool = False) -> Architecture:
    if spec.name == "chess":
        return _chess(recipe)
    settings, entities = recipe.network, None
    strategy = strategy_shape(spec, recipe) if has_demos else None
    if settings.wants_entities and spec.entities:
        entities = EntityParts(
            layout=spec.entities,
            width=settings.entity_width,
            attention=settings.attention,
            scatter=settings.scatter,
            pointer=settings.pointer,
        )
    elif settings.wants_entities:
        _log.warning("%s lists no entities, so the network has no attention, scatter or pointer.", spec.name)
    if recipe.strategy.share and not strategy:
        lacking = "there are no demos to draw one from" if spec.strategy_events else f"{spec.name} has no build order"
        _log.warning("The agent follows no strategy z: %s.", lacking)
    return Architecture(
        observation_size=spec.observation_size,
        observation_scale=spec.observation_scale,
        hidden=tuple(settings.hidden),
        heads=spec.heads,
        ratings=tuple(ratings),
        strategy=strategy,
        entities=entities,
        lstm=settings.lstm,
        coach=_coach_shape(spec, recipe),
        win_head=settings.win_head,
    )


def _chess(recipe: Recipe) -> Architecture:
    from sparring.chess.model.agent import architecture_of
    from sparring.chess.model.model import HumanCard
    from sparring.chess.model.network import Shape

    if recipe.network != NetworkSettings() or recipe.strategy.share or recipe.coach.share:
        _log.warning("Chess has the human model's network, so the network, strategy and coach settings are left out.")
    return architecture_of(HumanCard(architecture=Shape()))


def untrained(game: Game, architecture: Architecture, recipe: Recipe) -> Agent:
    if architecture.chess:
        from sparring.chess.model.network import Shape

        return new_agent(architecture, Shape(**architecture.chess.shape).untrained(recipe.seed))
    network = Network(architecture).initialise(recipe.seed)
    if architecture.observation_scale is None:
        network.standardise(survey(game).mean, _units(survey(game), recipe.network.standardise_inputs))
    return new_agent(architecture, network.arrays())


def _units(found: Survey, by_deviation: bool) -> np.ndarray:
    """What each input is divided by.

    Usually only large ones shrink, since a small one may just be rare. By deviation, as in OpenAI Five, a rare one is
    magnified up to a limit, and is then learned from as quickly as the others.
    """
    plain = np.maximum(found.reach, 1)
    return np.maximum(found.deviation, plain / _MOST_DEVIATIONS) if by_deviation else plain
