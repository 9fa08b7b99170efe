"""Game-playing agents that learn from recorded play and harden in a league."""

import importlib
from typing import TYPE_CHECKING, Any

from sparring.errors import SparringError

if TYPE_CHECKING:
    from sparring.api.audits import audit
    from sparring.api.checks import check
    from sparring.api.chess_engine import chess_engine
    from sparring.api.chess_predictions import chess_predict
    from sparring.api.chess_reviews import chess_review
    from sparring.api.chess_runs import chess_train
    from sparring.api.chess_scores import chess_score
    from sparring.api.difficulty import levels
    from sparring.api.exploits import exploit
    from sparring.api.exports import export
    from sparring.api.matches import match
    from sparring.api.ratings import rate
    from sparring.api.reports import report
    from sparring.api.runs import train
    from sparring.api.serving import serve
    from sparring.api.surgeries import surgery
    from sparring.games.protocol import Entities, Game, GameSpec, Matches, Options, Step

__all__ = ["Entities", "Game", "GameSpec", "Matches", "Options", "SparringError", "Step"]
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
    "audit": "api.audits",
    "check": "api.checks",
    "chess_predict": "api.chess_predictions",
    "chess_engine": "api.chess_engine",
    "chess_review": "api.chess_reviews",
    "chess_score": "api.chess_scores",
    "chess_train": "api.chess_runs",
    "exploit": "api.exploits",
    "export": "api.exports",
    "levels": "api.difficulty",
    "match": "api.matches",
    "rate": "api.ratings",
    "report": "api.reports",
    "serve": "api.serving",
    "surgery": "api.surgeries",
    "train": "api.runs",
} | dict.fromkeys(["Entities", "Game", "GameSpec", "Matches", "Options", "Step"], "games.protocol")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sparring' has no attribute {name!r}")
    return getattr(importlib.import_module(f"sparring.{_MODULES[name]}"), name)
