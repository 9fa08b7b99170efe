"""Any agent on disk: a folder with `agent.json` and `weights.safetensors`. Opening one executes no code."""

import contextlib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field
from safetensors import SafetensorError

from sparring.agents.architecture import Architecture
from sparring.core.errors import DamagedError
from sparring.core.files import as_json, parse_header, write_whole
from sparring.core.game_settings import GameSettings
from sparring.core.limits import Limits

CARD_FILE = "agent.json"
COLDEST, HOTTEST = 1e-3, 1e6  # Temperatures. Far colder, logits would overflow.
_WEIGHTS_FILE, _GRAPHS = "weights.safetensors", "graph-*.onnx"


class Card(BaseModel):
    """What every agent says of itself. Each kind of network adds its architecture."""

    format: Literal["sparring agent"] = "sparring agent"
    version: Literal[1, 2] = 2
    game: str
    variant: str
    interface: str
    checksum: int | None = None  # The CRC-32 of the weights' file. Agents of the first release have none.


class AgentCard(Card):
    settings: GameSettings = GameSettings()
    limits: Limits | None = None  # Those that it was trained under, and plays under unless told otherwise.
    architecture: Architecture
    temperature: float = Field(default=1.0, ge=COLDEST, le=HOTTEST)


Kind = TypeVar("Kind", bound=Card)


def write_agent(folder: Path, card: Card, weights: dict[str, np.ndarray]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    content = safetensors.numpy.save(weights)

    def write_card(checksum: int | None) -> None:
        write_whole(folder / CARD_FILE, as_json(card.model_copy(update={"checksum": checksum}), indent=2) + b"\n")

    if (folder / CARD_FILE).exists():
        write_card(None)  # A crash between the next two writes must not look like damage.
        for graph in folder.glob(_GRAPHS):
            graph.unlink()
    write_whole(folder / _WEIGHTS_FILE, content)
    write_card(zlib.crc32(content))


def _graph_name(graph: bytes) -> str:
    """The checksum is in the name, so that adding a graph changes no other file."""
    return _GRAPHS.replace("*", f"{zlib.crc32(graph):08x}")


def has_graph(folder: Path) -> bool:
    return any(folder.glob(_GRAPHS))


def write_graph(folder: Path, graph: bytes) -> None:
    write_whole(folder / _graph_name(graph), graph)


def read_graph(folder: Path) -> bytes:
    path = min(folder.glob(_GRAPHS))
    if path.name != _graph_name(graph := path.read_bytes()):
        raise DamagedError(f"{path} is damaged: it is not as it was written.")
    return graph


def read_card_as(kind: type[Kind], folder: Path) -> Kind:
    return parse_header(kind, (folder / CARD_FILE).read_bytes(), folder / CARD_FILE)


@contextlib.contextmanager
def arrays_in(path: Path, checksum: int | None = None) -> Iterator[dict[str, np.ndarray]]:
    """An error in building something from the arrays is blamed on their file."""
    content = path.read_bytes()
    if checksum not in (None, zlib.crc32(content)):
        raise DamagedError(
            f"{path} is damaged: it is not as it was written. "
            f"Restore it from a copy; or if you changed it on purpose, take `checksum` out of {CARD_FILE}."
        )
    try:
        yield safetensors.numpy.load(content)
    except (SafetensorError, ValueError, TypeError, KeyError) as error:
        raise DamagedError(f"{path} is damaged: {error}.") from error


def weights_in(folder: Path) -> contextlib.AbstractContextManager[dict[str, np.ndarray]]:
    return arrays_in(folder / _WEIGHTS_FILE, read_card_as(Card, folder).checksum)
