"""What the chess commands share about their PGN files and models."""

import functools
import logging
from pathlib import Path
from typing import Any

from sparring.agents.files import CARD_FILE, Card, read_card_as
from sparring.agents.storage import load_agent
from sparring.chess.game import Chess
from sparring.chess.model.agent import ChessAgent
from sparring.chess.model.model import SHIPPED, HumanModel
from sparring.chess.rules.pgn import Reader
from sparring.chess.rules.views import GAME_INTERFACE
from sparring.core.errors import SparringError

_LOGGED = 5
_log = logging.getLogger(__name__)


_shipped = functools.cache(HumanModel.load)


def load_model(path: str | Path | None) -> HumanModel:
    """From `chess train`; or from `train chess`, a run or one of its agents; or by default the shipped one."""
    if path is None:
        return _shipped(SHIPPED)
    if (folder := Path(path).expanduser()).is_file():
        raise SparringError(f"{path} is a file. This needs the folder of a model from `sparring chess train`.")
    if (folder / "agents").is_dir():
        from sparring.runs.run_folder import RunFolder

        folder = RunFolder(folder).best_agent_folder()
    if (folder / CARD_FILE).is_file() and read_card_as(Card, folder).interface == GAME_INTERFACE:
        agent = load_agent(folder, Chess.spec)
        assert isinstance(agent, ChessAgent)
        return agent.model
    return HumanModel.load(folder)


def reading_report(reader: Reader) -> dict[str, Any]:
    """The fields of a result that say what was read. Also warns of what was skipped."""
    for example in reader.examples[:_LOGGED]:
        _log.warning("Skipped a game at %r, line %d: %s.", example["file"], example["line"], example["reason"])
    if reader.skipped.total() > _LOGGED:
        counts = "; ".join(f"{count:,} with {reason}" for reason, count in reader.skipped.most_common())
        _log.warning("Skipped %s games in all: %s.", f"{reader.skipped.total():,}", counts)
    return {"games": reader.games, "skipped": dict(reader.skipped), "skipped_examples": reader.examples}
