"""One line of an engine's analysis."""

from typing import NamedTuple

import chess


class Line(NamedTuple):
    moves: list[chess.Move]  # The move, then the likeliest reply if that is known.
    score: str  # As UCI writes it.
    wdl: list[int] | None = None  # In thousandths.
