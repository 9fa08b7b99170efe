"""Save and open the agents that play a `Game`, and find the champions."""

import importlib.util
from pathlib import Path

import numpy as np

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture, UsersModule
from sparring.agents.coaching import CoachShape
from sparring.agents.families import family_named, family_with_own_format
from sparring.agents.files import (
    CARD_FILE,
    AgentCard,
    Card,
    has_graph,
    read_card_as,
    read_graph,
    weights_in,
    write_agent,
    write_graph,
)
from sparring.agents.onnx_agent import OnnxAgent
from sparring.core.errors import SparringError
from sparring.core.limits import FROM_RECIPE, NONE, Limits, are_alike, name_of
from sparring.core.privacy import public_name, remember_game
from sparring.core.protocol import NETWORK, Game, GameSpec
from sparring.core.trust import is_trusted
from sparring.core.user_code import install_line

_NEVER = -1e4


def new_agent(architecture: Architecture, weights: Weights, temperature: float = 1.0) -> Agent:
    return family_named(architecture.family).agent(architecture, weights, temperature)


def save_agent(agent: Agent, game: Game, folder: Path, *, is_free: bool = False) -> None:
    card = AgentCard(
        game=public_name(game.spec.name),
        variant=public_name(game.spec.variant),
        interface=game.spec.interface,
        settings=game.settings,
        limits=None if is_free else game.spec.limits,
        architecture=agent.architecture,
        temperature=agent.temperature,
    )
    remember_game(game.spec.name, game.spec.variant)
    write_agent(folder, card, agent.weights)
    if isinstance(agent, OnnxAgent):
        write_graph(folder, agent.graph)


def read_card(folder: Path) -> AgentCard:
    own = _own_format(folder)
    return family_named(own).read_own_card(folder) if own else read_card_as(AgentCard, folder)


def _own_format(folder: Path) -> str | None:
    return family_with_own_format(read_card_as(Card, folder).interface)


def load_agent(folder: Path, spec: GameSpec) -> Agent:
    card = read_card(folder)
    shape = card.architecture
    fits = (card.interface, shape.observation_size, shape.heads) == (spec.interface, spec.observation_size, spec.heads)
    is_part = card.interface == spec.extends and shape.observation_size <= spec.observation_size
    is_part &= not (shape.observation or shape.action)
    if not (fits or is_part) or (shape.entities and shape.entities.layout != spec.entities):
        raise SparringError(f"{folder} was trained on {card.game} ({card.interface}) and cannot play {spec.name}.")
    if own := _own_format(folder):
        return family_named(own).open_own(folder)
    with weights_in(folder) as weights:
        if (problem := _why_not_built(shape)) is None:
            return new_agent(*((shape, weights) if fits else _extended(shape, weights, spec)), card.temperature)
        if not (fits and has_graph(folder)):
            raise SparringError(f"{folder} {problem}")
        return OnnxAgent(shape, weights, card.temperature, read_graph(folder))


def _why_not_built(shape: Architecture) -> str | None:
    if (users := shape.encoder(UsersModule)) and not is_trusted(users.name):
        return (
            f'would run the code {users.name!r}. If you trust that, write the player as "FOLDER(model={users.name})".'
        )
    if shape.family == NETWORK and not shape.is_perceptron and importlib.util.find_spec("torch") is None:
        return f"has no ONNX graph, so it plays only in torch. {install_line('train')}"
    return None


def check_can_learn(agent: Agent, name: str) -> None:
    if not agent.can_learn:
        raise SparringError(f"{name} {_why_not_built(agent.architecture)}")


def _extended(shape: Architecture, weights: Weights, spec: GameSpec) -> tuple[Architecture, Weights]:
    """The same policy in a larger interface: it ignores the new observations, and never takes the new actions."""
    at = [shape.actions] * (spec.actions - shape.actions)
    wider = {
        "weights.0": np.pad(weights["weights.0"], [(0, spec.observation_size - shape.observation_size), (0, 0)]),
        "head.weight": np.insert(weights["head.weight"], at, 0, axis=0),
        "head.bias": np.insert(weights["head.bias"], at, _NEVER),
    }
    return shape.model_copy(update={"observation_size": spec.observation_size, "heads": spec.heads}), weights | wider


def ready_to_learn(agent: Agent) -> Agent:
    """Actions that were added when the agent was opened become unlikely, in place of impossible."""
    if (bias := agent.weights.get("head.bias")) is None:
        return agent
    return new_agent(
        agent.architecture, agent.weights | {"head.bias": np.where(bias == _NEVER, 0, bias)}, agent.temperature
    )


def with_coach(agent: Agent, coach: CoachShape) -> Agent:
    """The same policy, with inputs for this coach. It does not yet heed the events that are new to it."""
    shape = agent.architecture
    silent = np.zeros(shape.hidden[0], np.float32)
    asked = list(agent.weights.get("condition", ()))
    heeded = dict(zip(shape.coach.events if shape.coach else (), asked[shape.strategy_size :], strict=True))
    condition = np.stack([*asked[: shape.strategy_size], *(heeded.get(event, silent) for event in coach.events)])
    return new_agent(
        shape.model_copy(update={"coach": coach}), agent.weights | {"condition": condition}, agent.temperature
    )


def find_champion(game: Game, limits: Limits | None = None) -> Path:
    """One for the game itself comes before one for many of its variants.

    Last comes one whose only limit is its recipe's reaction time: it serves for any limits.
    """
    spec, paths = game.spec, sorted(game.champions.glob(f"*/{CARD_FILE}")) if game.champions else []
    cards = {path.parent: read_card(path.parent) for path in paths}
    if not cards:
        raise SparringError(f"There is no champion for {spec.name}. Train an agent, and give its folder.")
    for variant in (spec.variant, spec.wider_variant):
        for folder, card in cards.items():
            if card.variant == variant and are_alike(card.limits, limits):
                return folder
    for folder, card in cards.items():
        if card.variant in (spec.variant, spec.wider_variant) and card.limits and card.limits.source == FROM_RECIPE:
            return folder

    def title(game: str, limits: Limits | None) -> str:
        return game if name_of(limits) == NONE else f"{game} under {name_of(limits)} limits"

    games = "; ".join(title(card.game, card.limits) for card in cards.values())
    wanted = title(spec.name, limits)
    advice = "" if wanted == spec.name else " Write champion:none or champion:alphastar to put one under other limits."
    raise SparringError(f"There is no champion for {wanted}. There are champions for: {games}.{advice}")
