"""Save and open the agents that play a `Game`, and find the champions."""

from pathlib import Path

from pydantic import Field

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.compiled_agent import CompiledAgent
from sparring.agents.files import CARD_FILE, CHAMPIONS, Card, read_card_as, weights_in, write_agent
from sparring.errors import SparringError
from sparring.games.protocol import Game, GameSpec
from sparring.games.settings import GameSettings


class AgentCard(Card):
    settings: GameSettings = GameSettings()
    architecture: Architecture
    temperature: float = Field(default=1.0, ge=1e-3, le=1e6)


def new_agent(architecture: Architecture, weights: Weights, temperature: float = 1.0) -> Agent:
    if architecture.is_plain:
        return CompiledAgent(architecture, weights, temperature)
    from sparring.agents.torch_agent import TorchAgent  # Plain agents play without importing torch.

    return TorchAgent(architecture, weights, temperature)


def save_agent(agent: Agent, game: Game, folder: Path) -> None:
    card = AgentCard(
        game=game.spec.name,
        variant=game.spec.variant,
        interface=game.spec.interface,
        settings=game.settings,
        architecture=agent.architecture,
        temperature=agent.temperature,
    )
    write_agent(folder, card, agent.weights)


def read_card(folder: Path) -> AgentCard:
    if read_card_as(Card, folder).game == "chess":
        raise SparringError(f"{folder} is a model of people's chess. Give it to `sparring chess` as --model.")
    return read_card_as(AgentCard, folder)


def load_agent(folder: Path, spec: GameSpec) -> Agent:
    card = read_card(folder)
    shape = card.architecture
    fits = (card.interface, shape.observation_size, shape.heads) == (spec.interface, spec.observation_size, spec.heads)
    if not fits or (shape.entities and shape.entities.layout != spec.entities):
        raise SparringError(f"{folder} was trained on {card.game} ({card.interface}) and cannot play {spec.name}.")
    with weights_in(folder) as weights:
        return new_agent(shape, weights, card.temperature)


def find_champion(spec: GameSpec) -> Path:
    cards = {path.parent: read_card_as(Card, path.parent) for path in sorted(CHAMPIONS.glob(f"*/{CARD_FILE}"))}
    for folder, card in cards.items():
        if (card.interface, card.variant) == (spec.interface, spec.variant):
            return folder
    games = ", ".join(card.game for card in cards.values())
    raise SparringError(f"There is no champion for {spec.name}. There are champions for: {games}.")
