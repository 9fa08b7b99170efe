"""Give a finished agent its ONNX graph, from which it plays where torch is not installed."""

import importlib.util
import logging
from pathlib import Path

from sparring.agents.files import has_graph, write_graph
from sparring.agents.storage import load_agent, read_card
from sparring.core.errors import SparringError
from sparring.core.protocol import NETWORK, Game

_log = logging.getLogger(__name__)


def add_graph(folder: Path, game: Game) -> None:
    """If it needs one, and the exporter is installed."""
    shape = read_card(folder).architecture
    if (
        shape.family != NETWORK
        or shape.is_perceptron
        or has_graph(folder)
        or not importlib.util.find_spec("onnxscript")
    ):
        return
    from sparring.models.onnx_export import Graph

    try:
        write_graph(folder, Graph.for_playing(load_agent(folder, game.spec)).as_onnx())
    except SparringError as error:
        _log.warning("%s will need torch to play. %s", folder, error)
