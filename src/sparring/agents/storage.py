"""An agent on disk: a folder with `agent.json` and `weights.safetensors`. Opening one executes no code."""

from pathlib import Path
from typing import Literal

import safetensors.numpy
from pydantic import BaseModel, Field
from safetensors import SafetensorError

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.compiled_agent import CompiledAgent
from sparring.errors import SparringError
from sparring.games.protocol import Game, GameSpec
from sparring.games.settings import GameSettings
from sparring.records.files import parse_header, write_whole

CARD_FILE = "agent.json"
_WEIGHTS_FILE = "weights.safetensors"
_CHAMPIONS = Path(__file__).with_name("champions")


class AgentCard(BaseModel):
    format: Literal["sparring agent"] = "sparring agent"
    version: Literal[1] = 1
    game: str
    variant: str
    interface: str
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
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(folder / _WEIGHTS_FILE, safetensors.numpy.save(agent.weights))
    write_whole(folder / CARD_FILE, card.model_dump_json(indent=2).encode() + b"\n")


def read_card(folder: Path) -> AgentCard:
    return parse_header(AgentCard, (folder / CARD_FILE).read_bytes(), folder / CARD_FILE)


def load_agent(folder: Path, spec: GameSpec) -> Agent:
    card = read_card(folder)
    shape = card.architecture
    fits = (card.interface, shape.observation_size, shape.heads) == (spec.interface, spec.observation_size, spec.heads)
    if not fits or (shape.entities and shape.entities.layout != spec.entities):
        raise SparringError(f"{folder} was trained on {card.game} ({card.interface}) and cannot play {spec.name}.")
    try:
        return new_agent(shape, safetensors.numpy.load((folder / _WEIGHTS_FILE).read_bytes()), card.temperature)
    except (SafetensorError, ValueError, TypeError, KeyError) as error:
        raise SparringError(f"{folder / _WEIGHTS_FILE} is damaged: {error}.") from error


def find_champion(spec: GameSpec) -> Path:
    cards = {path.parent: read_card(path.parent) for path in sorted(_CHAMPIONS.glob(f"*/{CARD_FILE}"))}
    for folder, card in cards.items():
        if (card.interface, card.variant) == (spec.interface, spec.variant):
            return folder
    games = ", ".join(card.game for card in cards.values())
    raise SparringError(f"There is no champion for {spec.name}. There are champions for: {games}.")
