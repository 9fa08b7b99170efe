"""A family of models: how an architecture becomes an agent that plays, and a torch model that learns.

Most games use the family of networks in `sparring.models`. A game that brings a model of its own names its family.
"""

import abc
import functools
from pathlib import Path
from typing import TYPE_CHECKING

from sparring.agents.agent import Agent, Weights
from sparring.agents.architecture import Architecture
from sparring.agents.files import AgentCard
from sparring.core.errors import SparringError
from sparring.core.plugins import Plugin, plugins, resolve
from sparring.core.protocol import NETWORK

if TYPE_CHECKING:
    from torch import nn


class Family(abc.ABC):
    why_not_exported: str | None = None
    keeps_ratings = False  # Whether an agent can still play at any rating after a league has trained it.

    @abc.abstractmethod
    def agent(self, architecture: Architecture, weights: Weights, temperature: float) -> Agent:
        """Raises ValueError if the weights do not fit."""

    @abc.abstractmethod
    def model(self, architecture: Architecture, weights: Weights, *, bfloat16: bool = False) -> "nn.Module":
        """A `sparring.models.protocol.Model`. It may share the arrays."""

    @abc.abstractmethod
    def first_weights(self, architecture: Architecture, seed: int) -> Weights: ...

    def fixed_architecture(self) -> Architecture | None:
        """If a recipe's network settings do not apply to it."""
        return None

    def read_own_card(self, folder: Path) -> AgentCard:
        """For a folder in the family's own format, whose `interface` begins with the family's name and "features"."""
        raise NotImplementedError

    def open_own(self, folder: Path) -> Agent:
        raise NotImplementedError


@functools.cache
def family_named(name: str) -> Family:
    """A stored name picks among the installed plug-ins, so it cannot choose what is imported."""
    plugin = plugins().get(name) if name != NETWORK else Plugin(game=None, model="sparring.models.family:NetworkFamily")
    if not (plugin and plugin.model):
        raise SparringError(f"No family of models is named {name!r}. Install its plug-in, or upgrade sparring.")
    return resolve(plugin.model)()


def family_with_own_format(interface: str) -> str | None:
    named = (name for name, plugin in plugins().items() if plugin.model)
    return next((name for name in named if interface.startswith(f"{name} features")), None)
