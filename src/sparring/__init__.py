"""Game-playing agents that learn from recorded play and harden in a league."""

import importlib
from typing import TYPE_CHECKING, Any

from sparring.core.errors import SparringError

if TYPE_CHECKING:
    from sparring.chess.commands.engine import chess_engine
    from sparring.chess.commands.predict import chess_predict
    from sparring.chess.commands.review import chess_review
    from sparring.chess.commands.score import chess_score
    from sparring.chess.commands.train import chess_train
    from sparring.core.parts import Candidates, Cell, Choice, EntityList, Grid, Pointer, Real, Vector
    from sparring.core.protocol import Entities, Game, GameSpec, Matches, Options, Step
    from sparring.replays.command import audit
    from sparring.runs.check import check
    from sparring.runs.exploit import exploit
    from sparring.runs.export import export
    from sparring.runs.levels import levels
    from sparring.runs.match import match
    from sparring.runs.rate import rate
    from sparring.runs.report import report
    from sparring.runs.serve import serve
    from sparring.runs.surgery import surgery
    from sparring.runs.train import train

__all__ = ["Entities", "Game", "GameSpec", "Matches", "Options", "SparringError", "Step"]
__all__ += ["Candidates", "Cell", "Choice", "EntityList", "Grid", "Pointer", "Real", "Vector"]
__all__ += [
    "audit",
    "check",
    "chess_engine",
    "chess_predict",
    "chess_review",
    "chess_score",
    "chess_train",
    "exploit",
    "export",
    "levels",
    "match",
    "rate",
    "report",
    "serve",
    "surgery",
    "train",
]
# Imported on first use, so that `--help` loads neither Numba nor torch, and `match` does not load torch.
_MODULES = {
    "audit": "replays.command",
    "check": "runs.check",
    "chess_predict": "chess.commands.predict",
    "chess_engine": "chess.commands.engine",
    "chess_review": "chess.commands.review",
    "chess_score": "chess.commands.score",
    "chess_train": "chess.commands.train",
    "exploit": "runs.exploit",
    "export": "runs.export",
    "levels": "runs.levels",
    "match": "runs.match",
    "rate": "runs.rate",
    "report": "runs.report",
    "serve": "runs.serve",
    "surgery": "runs.surgery",
    "train": "runs.train",
} | dict.fromkeys(["Entities", "Game", "GameSpec", "Matches", "Options", "Step"], "core.protocol")
_MODULES |= dict.fromkeys(
    ["Candidates", "Cell", "Choice", "EntityList", "Grid", "Pointer", "Real", "Vector"], "core.parts"
)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sparring' has no attribute {name!r}")
    return getattr(importlib.import_module(f"sparring.{_MODULES[name]}"), name)
