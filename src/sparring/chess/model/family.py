"""The human model as one of sparring's families of models."""

from pathlib import Path
from typing import TYPE_CHECKING

from sparring.agents.agent import Weights
from sparring.agents.architecture import Architecture
from sparring.agents.families import Family
from sparring.agents.files import AgentCard, read_card_as
from sparring.chess.model.agent import ChessAgent, architecture_of, settings_of
from sparring.chess.model.model import HumanCard, HumanModel
from sparring.chess.model.network import Shape
from sparring.chess.rules.views import GAME_INTERFACE

if TYPE_CHECKING:
    from sparring.chess.model.trainable import ChessNetwork


class ChessFamily(Family):
    why_not_exported = "A chess model's inputs come from a search, which ONNX cannot hold. Use sparring-uci."
    keeps_ratings = True

    def agent(self, architecture: Architecture, weights: Weights, temperature: float) -> ChessAgent:
        return ChessAgent(architecture, weights, temperature)

    def model(self, architecture: Architecture, weights: Weights, *, bfloat16: bool = False) -> "ChessNetwork":
        from sparring.chess.model.trainable import ChessNetwork

        return ChessNetwork(architecture, weights)

    def first_weights(self, architecture: Architecture, seed: int) -> Weights:
        return settings_of(architecture).shape.untrained(seed)

    def fixed_architecture(self) -> Architecture:
        return architecture_of(HumanCard(architecture=Shape()))

    def read_own_card(self, folder: Path) -> AgentCard:
        shape = architecture_of(read_card_as(HumanCard, folder))
        return AgentCard(game="chess", variant="chess", interface=GAME_INTERFACE, architecture=shape)

    def open_own(self, folder: Path) -> ChessAgent:
        return ChessAgent.of(HumanModel.load(folder))
