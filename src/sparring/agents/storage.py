"""Save and open the agents that play a `Game`, and find the champions."""

from pathlib import Path

import numpy as np
from pydantic import Field

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.coaching import CoachShape
from sparring.agents.compiled_agent import CompiledAgent
from sparring.agents.files import CARD_FILE, CHAMPIONS, Card, read_card_as, weights_in, write_agent
from sparring.core.errors import SparringError
from sparring.core.game_settings import GameSettings
from sparring.core.limits import FROM_RECIPE, NONE, Limits, are_alike, name_of
from sparring.core.privacy import public_name, remember_game
from sparring.core.protocol import Game, GameSpec

_NEVER = -1e4
COLDEST, HOTTEST = 1e-3, 1e6  # Temperatures. Far colder, logits would overflow.


class AgentCard(Card):
    settings: GameSettings = GameSettings()
    limits: Limits | None = None  # Those that it was trained under, and plays under unless told otherwise.
    architecture: Architecture
    temperature: float = Field(default=1.0, ge=COLDEST, le=HOTTEST)


def new_agent(architecture: Architecture, weights: Weights, temperature: float = 1.0) -> Agent:
    if architecture.chess:
        from sparring.chess.model.agent import ChessAgent

        return ChessAgent(architecture, weights, temperature)
    if architecture.entities is None:
        return CompiledAgent(architecture, weights, temperature)
    from sparring.models.torch_agent import TorchAgent  # The others play without importing torch.

    return TorchAgent(architecture, weights, temperature)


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


def read_card(folder: Path) -> AgentCard:
    """A model of people's chess is an agent too."""
    if not _is_human_model(folder):
        return read_card_as(AgentCard, folder)
    from sparring.chess.model.agent import architecture_of
    from sparring.chess.model.model import HumanCard
    from sparring.chess.rules.views import GAME_INTERFACE

    shape = architecture_of(read_card_as(HumanCard, folder))
    return AgentCard(game="chess", variant="chess", interface=GAME_INTERFACE, architecture=shape)


def _is_human_model(folder: Path) -> bool:
    return read_card_as(Card, folder).interface.startswith("chess features")


def load_agent(folder: Path, spec: GameSpec) -> Agent:
    card = read_card(folder)
    shape = card.architecture
    fits = (card.interface, shape.observation_size, shape.heads) == (spec.interface, spec.observation_size, spec.heads)
    is_part = card.interface == spec.extends and shape.observation_size <= spec.observation_size
    if not (fits or is_part) or (shape.entities and shape.entities.layout != spec.entities):
        raise SparringError(f"{folder} was trained on {card.game} ({card.interface}) and cannot play {spec.name}.")
    if _is_human_model(folder):
        from sparring.chess.model.agent import ChessAgent
        from sparring.chess.model.model import HumanModel

        return ChessAgent.of(HumanModel.load(folder))
    with weights_in(folder) as weights:
        return new_agent(*((shape, weights) if fits else _extended(shape, weights, spec)), card.temperature)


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


def find_champion(spec: GameSpec, limits: Limits | None = None) -> Path:
    """One for the game itself comes before one for many of its variants.

    Last comes one whose only limit is its recipe's reaction time: it serves for any limits.
    """
    folders = [path.parent for path in sorted(CHAMPIONS.glob(f"*/{CARD_FILE}"))]
    cards = {folder: read_card(folder) for folder in folders if spec.name == "chess" or not _is_human_model(folder)}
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
