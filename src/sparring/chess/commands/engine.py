"""The `chess engine` command as a function."""

import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import filelock

from sparring.chess.partner.uci import UciEngine
from sparring.chess.partner.uci_options import RATINGS
from sparring.core.cache import cache_folder
from sparring.core.errors import SparringError

if TYPE_CHECKING:
    from sparring.chess.partner.analysis import Analyst


def chess_engine(
    commands: Iterable[str],
    say: Callable[[str], None],
    *,
    rating: int | None = None,
    model: str | Path | None = None,
) -> None:
    """Speak UCI: obey each line of `commands` until `quit`, and `say` each line of the answers."""
    if rating is not None and not RATINGS[0] <= rating <= RATINGS[1]:
        raise SparringError(f"The rating must be from {RATINGS[0]} to {RATINGS[1]}, not {rating}.")
    if model is not None and not Path(model).expanduser().is_dir():
        raise SparringError(f"{model} is not a model's folder.")
    defaults: dict[str, Any] = {"Model": str(model or "")} | ({} if rating is None else {"UCI_Elo": rating})
    speaking = threading.Lock()

    def say_whole(line: str) -> None:
        with speaking:
            say(line)

    UciEngine(_load, say_whole, defaults).serve(commands)


def _load(model: str) -> "Analyst":
    from threadpoolctl import threadpool_limits

    from sparring.chess.commands.inputs import load_model
    from sparring.chess.model.agent import ChessAgent
    from sparring.chess.partner.analysis import Analyst
    from sparring.chess.rules.features import compiling_candidates

    threadpool_limits(1)  # One position at a time is too little to share among threads.
    agent = ChessAgent.of(load_model(model or None))
    # Of several engines started together, one compiles and the others then read its work.
    with filelock.FileLock(cache_folder() / "engine.lock"), compiling_candidates():
        return Analyst(agent)
