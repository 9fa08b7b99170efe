"""What the chess commands share about their PGN files."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sparring.games.chess.pgn import Reader

Paths = str | Path | Sequence[str | Path]
_LOGGED = 5
_log = logging.getLogger(__name__)


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | Path) else paths)]


def reading_report(reader: Reader) -> dict[str, Any]:
    """The fields of a result that say what was read. Also warns of what was skipped."""
    for example in reader.examples[:_LOGGED]:
        _log.warning("Skipped a game at %r, line %d: %s.", example["file"], example["line"], example["reason"])
    if reader.skipped.total() > _LOGGED:
        counts = "; ".join(f"{count:,} with {reason}" for reason, count in reader.skipped.most_common())
        _log.warning("Skipped %s games in all: %s.", f"{reader.skipped.total():,}", counts)
    return {"games": reader.games, "skipped": dict(reader.skipped), "skipped_examples": reader.examples}
