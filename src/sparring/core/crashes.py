"""Report a game that crashed, with what it takes to make it happen again."""

import json
import tempfile
from typing import Any

from sparring.core.errors import SparringError

_SHOWN_CHARACTERS = 300


def crash(game: str, problem: str, seed: int, actions: list[Any], details: str) -> SparringError:
    """`actions` are those since the start, in order, and `details` the traceback."""
    report = {"format": "sparring crash", "version": 1, "game": game, "problem": problem, "seed": seed}
    with tempfile.NamedTemporaryFile("w", prefix="sparring-crash-", suffix=".json", delete=False) as file:
        json.dump(report | {"actions": actions, "traceback": details}, file, indent=1)
    listed = json.dumps(actions)
    shown = f"the actions {listed}" if len(listed) <= _SHOWN_CHARACTERS else f"{len(actions)} actions"
    return SparringError(f"{game} crashed with seed {seed} after {shown}: {problem}. All of it is in {file.name}")
