"""The `surgery` command as a function."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparring.agents.files import CARD_FILE, weights_in
from sparring.agents.storage import read_card, save_agent
from sparring.core.errors import SparringError
from sparring.core.limited import under_limits
from sparring.core.outputs import check_empty, filling
from sparring.core.protocol import Game
from sparring.core.trust import require_trust, trust
from sparring.core.user_code import need_extra
from sparring.games.registry import load_game
from sparring.runs.recipe_files import resolve_recipe
from sparring.runs.run_folder import RunFolder


@dataclass(frozen=True)
class SurgeryReport:
    game: str
    run: str
    added: list[int]  # The new numbers' places in an observation.
    players: int  # Frozen ones that were carried along.


def surgery(
    run: str | Path, out: str | Path, *, game: str | Game | None = None, added: str | None = None
) -> SurgeryReport:
    """Copy a run to `out`, fitted to its game's larger observation. Every player acts as before; `train` goes on.

    `game` is needed if its name has changed too. `added` gives the new numbers' places, if play cannot show them.
    """
    need_extra("torch", "train")
    from sparring.runs.input_widening import InputWidening, old_places, save_hashes

    source = RunFolder(Path(run).expanduser())
    source.read_league()
    target = RunFolder(check_empty(out))
    with source.locked(), filling(target.path):
        state, _ = source.read_league()
        if game is None:
            require_trust(state.game, "--game")
        loaded = under_limits(load_game(game or state.game, state.recipe.game), state.limits)
        spec, shape = loaded.spec, state.architecture
        if spec.heads != shape.heads or (shape.entities and shape.entities.layout != spec.entities):
            raise SparringError(f"Surgery adds observations, but the actions or entities of {spec.name} have changed.")
        if spec.observation_size <= shape.observation_size:
            sizes = f"{spec.observation_size} numbers, and {source.path} saw {shape.observation_size}"
            raise SparringError(f"There is nothing to add: an observation of {spec.name} has {sizes}.")
        resolve_recipe(spec, [state.recipe.model_dump()])  # The events that it rewards must still be there.
        widening = InputWidening(loaded, shape, old_places(loaded, source.path, added))
        tensors = {name: widening.state(own) for name, own in source.load_tensors(state).items()}
        folders = sorted(path.parent for path in source.agent_folder("").glob(f"*/{CARD_FILE}"))
        for folder in folders:
            card = read_card(folder)
            with weights_in(folder) as weights:
                agent = widening.agent(weights, card.temperature)
            save_agent(agent, loaded, target.agent_folder(folder.name), is_free=card.limits is None)
        if source.tensorboard.exists():
            shutil.copytree(source.tensorboard, target.tensorboard)
        state.game, state.variant, state.architecture = spec.name, spec.variant, agent.architecture
        save_hashes(loaded, target.path)
        target.save(state, tensors)
    trust(spec.name)
    new = np.setdiff1d(np.arange(spec.observation_size), widening.places)
    return SurgeryReport(spec.name, str(target.path), new.tolist(), len(folders))
