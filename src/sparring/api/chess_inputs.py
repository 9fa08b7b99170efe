"""What the chess commands share about their PGN files."""

import logging
from typing import Any

from sparring.games.chess.pgn import Reader

_LOGGED = 5
_log = logging.getLogger(__name__)


def reading_report(reader: Reader) -> dict[str, Any]:
    """The fields of a result that say what was read. Also warns of what was skipped."""
    for example in reader.examples[:_LOGGED]:
        _log.warning("Skipped a game at %r, line %d: %s.", example["file"], example["line"], example["reason"])
    if reader.skipped.total() > _LOGGED:
        counts = "; ".join(f"{count:,} with {reason}" for reason, count in reader.skipped.most_common())
        _log.warning("Skipped %s games in all: %s.", f"{reader.skipped.total():,}", counts)
    return {"games": reader.games, "skipped": dict(reader.skipped), "skipped_examples": reader.examples}
