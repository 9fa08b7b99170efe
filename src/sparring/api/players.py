"""Turn what the user typed into a player."""

import logging
from pathlib import Path

from sparring.agents.policy import RandomPolicy
from sparring.agents.storage import CARD_FILE, find_champion, load_agent, read_card
from sparring.errors import SparringError
from sparring.games.protocol import Game
from sparring.play.table import Player
from sparring.training.run_folder import RunFolder

_log = logging.getLogger(__name__)


def find_player(game: Game, name: str) -> Player:
    """A name comes before a folder of that name; write `./champion` for the folder."""
    if name == "random":
        return Player(name, RandomPolicy())
    if name == "champion":
        return Player(name, load_agent(find_champion(game.spec), game.spec))
    if game.has_player(name):
        return Player(name)
    path = Path(name).expanduser()
    if (path / CARD_FILE).is_file():
        folder = path
    elif RunFolder(path).exists():
        folder = RunFolder(path).best_agent_folder()
    elif name and path.exists():
        raise SparringError(f"{name} is neither an agent's folder nor a run's.")
    else:
        known = ", ".join(["random", *game.spec.scripted, "champion"])
        raise SparringError(f"Unknown player {name!r}. Use {known}, java:NAME, or the folder of a run or an agent.")
    agent = load_agent(folder, game.spec)
    if (card := read_card(folder)).variant != game.spec.variant:
        _log.warning("%s was trained on %s, and is now playing %s.", name, card.game, game.spec.name)
    return Player(name, agent)
