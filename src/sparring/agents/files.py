"""Any agent on disk: a folder with `agent.json` and `weights.safetensors`. Opening one executes no code."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
import safetensors.numpy
from pydantic import BaseModel
from safetensors import SafetensorError

from sparring.core.errors import SparringError
from sparring.core.files import parse_header, write_whole

CARD_FILE = "agent.json"
CHAMPIONS = Path(__file__).with_name("champions")
_WEIGHTS_FILE = "weights.safetensors"


class Card(BaseModel):
    """What every agent says of itself. Each kind of network adds its architecture."""

    format: Literal["sparring agent"] = "sparring agent"
    version: Literal[1] = 1
    game: str
    variant: str
    interface: str


Kind = TypeVar("Kind", bound=Card)


def write_agent(folder: Path, card: Card, weights: dict[str, np.ndarray]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(folder / _WEIGHTS_FILE, safetensors.numpy.save(weights))
    write_whole(folder / CARD_FILE, card.model_dump_json(indent=2).encode() + b"\n")


def read_card_as(kind: type[Kind], folder: Path) -> Kind:
    return parse_header(kind, (folder / CARD_FILE).read_bytes(), folder / CARD_FILE)


@contextlib.contextmanager
def weights_in(folder: Path, name: str = _WEIGHTS_FILE) -> Iterator[dict[str, np.ndarray]]:
    """An error in building an agent from the weights is blamed on their file."""
    try:
        yield safetensors.numpy.load((folder / name).read_bytes())
    except (SafetensorError, ValueError, TypeError, KeyError) as error:
        raise SparringError(f"{folder / name} is damaged: {error}.") from error
