"""ONNX for other programs (the `export` command), and for playing where torch is not installed."""

import dataclasses
import itertools
import json
import logging
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.batch_agent import noise_for
from sparring.agents.families import family_named
from sparring.agents.files import has_graph, write_graph
from sparring.agents.storage import check_can_learn, load_agent, read_card
from sparring.core.arguments import seeded
from sparring.core.errors import SparringError
from sparring.core.files import write_whole
from sparring.core.outputs import check_empty, filling
from sparring.core.privacy import public_name, recall_game
from sparring.core.protocol import NETWORK, Game, Options
from sparring.core.random_play import random_steps
from sparring.core.trust import require_trust
from sparring.core.user_code import need_extra
from sparring.runs.players import card_of, find_player, load_game_for

if TYPE_CHECKING:
    from sparring.models.onnx_export import Arrays, Graph

_VECTORS = 16
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ExportReport:
    game: str
    model: str  # The ONNX file. Beside it are export.json and vectors.json.
    inputs: dict[str, list[int]]  # The shape of one row of each.
    outputs: dict[str, list[int]]
    largest_difference: float  # Between ONNX Runtime's probabilities and torch's, on the test vectors.
    limits: dict[str, Any] | None  # Those that it was trained under, which the program that runs it must enforce.


def export(player: str | Path, out: str | Path, *, game: str | Game | None = None, seed: int = 0) -> ExportReport:
    """Write an agent as ONNX, with test vectors from its game. `game` is the agent's own unless given."""
    need_extra("torch", "train")
    need_extra("onnxscript", "train")
    import onnxruntime

    from sparring.models.onnx_export import Graph

    name, folder = str(player), check_empty(out)
    if game is None:
        if (card := card_of(name)) is None:
            raise SparringError(f"{name} is not a run's or an agent's folder. For a champion, give its --game.")
        require_trust(game := recall_game(card.game, card.variant), "--game")
    loaded = load_game_for(game, [name], [])
    found = find_player(loaded, name)
    if not isinstance(agent := found.policy, Agent):
        raise SparringError(f"Only one trained agent with no strategy or coach can be exported, not {name}.")
    if refusal := family_named(agent.architecture.family).why_not_exported:
        raise SparringError(refusal)
    check_can_learn(agent, name)
    network = Graph.for_programs(agent)
    inputs = _examples(loaded, agent, network, seeded(seed))
    model, outputs = network.as_onnx(), network.answer(inputs)
    compared = next(key for key in ("probabilities", "action") if key in outputs)
    (theirs,) = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"]).run([compared], inputs)
    if (difference := float(np.abs(theirs - outputs[compared]).max())) > 1e-3:
        raise SparringError(f"The exported probabilities differ from torch's by {difference:.2g}, so it is refused.")
    shapes = [{key: list(array.shape[1:]) for key, array in arrays.items()} for arrays in (inputs, outputs)]
    shape = agent.architecture
    about = {"format": "sparring export", "version": 1, "game": public_name(loaded.spec.name), "heads": shape.heads}
    about |= {
        key: [dataclasses.asdict(part) for part in getattr(loaded.spec, key)] for key in ("observation", "action")
    }
    about |= {"inputs": shapes[0], "outputs": shapes[1], "coach": shape.coach and shape.coach.model_dump()}
    limits = None if found.limits is None else found.limits.model_dump()
    vectors = {key: array.tolist() for key, array in (inputs | outputs).items()}
    with filling(folder):
        write_whole(folder / "agent.onnx", model)
        write_whole(folder / "vectors.json", json.dumps(vectors).encode())
        write_whole(folder / "export.json", json.dumps(about | {"limits": limits}, indent=2).encode())
    return ExportReport(loaded.spec.name, str(folder / "agent.onnx"), shapes[0], shapes[1], difference, limits)


def _examples(game: Game, agent: Agent, network: "Graph", random: np.random.Generator) -> "Arrays":
    """Decisions from random play. Each has the memory that the one before it left."""
    matches, shape = game.matches(1, Options(entities=agent.reads_entities)), agent.architecture
    asked = (step for step in random_steps(game.spec, matches, 1, random) if len(step.match))
    rows, memory = [], np.zeros((1, agent.memory_size), np.float32)
    for step in itertools.islice(asked, 0, 3 * _VECTORS, 3):
        row = {"observation": step.observation[:1].astype(np.float32), "mask": step.mask[:1].copy(), "memory": memory}
        row |= {"coach": shape.coach.draw(1, 0.5, 0.5, random)} if shape.coach else {}
        row["noise"] = noise_for(shape.layout, random.random((1, len(shape.heads))))
        rows.append(row)
        memory = network.answer(row).get("next_memory", memory)
    return {name: np.concatenate([row[name] for row in rows]) for name in network.inputs}


def add_graph(folder: Path, game: Game) -> None:
    """If it needs one, and the exporter is installed."""
    shape = read_card(folder).architecture
    if shape.family != NETWORK or shape.is_perceptron or has_graph(folder) or not find_spec("onnxscript"):
        return
    from sparring.models.onnx_export import Graph

    try:
        write_graph(folder, Graph.for_playing(load_agent(folder, game.spec)).as_onnx())
    except SparringError as error:
        _log.warning("%s will need torch to play. %s", folder, error)
