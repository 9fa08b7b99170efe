"""The `chess predict` command as a function."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparring.chess.commands.inputs import load_model
from sparring.chess.rules.features import compiling_candidates
from sparring.chess.rules.notation import as_uci, game_from
from sparring.chess.rules.positions import positions_at
from sparring.core.errors import SparringError


@dataclass(frozen=True)
class ChessPrediction:
    moves: dict[str, float]  # Every legal move, likeliest first.
    blunder_probability: float | None  # None from a model whose games had no evaluations.
    outcome: dict[str, float] | None  # The mover's win, draw and loss; None if the games had no results.


def chess_predict(
    fen: str,
    rating: float | None = None,
    *,
    moves: str | Sequence[str] = (),
    opponent_rating: float | None = None,
    time_control: str | None = None,
    clock: float | None = None,
    model: str | Path | None = None,
) -> ChessPrediction:
    """What people play after `moves` from `fen`. The opponent has the same rating unless one is given."""
    with compiling_candidates():
        played = re.findall(r"[^\s,]+", moves if isinstance(moves, str) else " ".join(moves))
        games, game, ply = game_from(fen, played), np.array([0]), np.array([len(played)])
        positions = positions_at(games, game, ply)
        if not len(positions.moves):
            raise SparringError("The game is over: the player to move has no legal move.")
        human = load_model(model)
        if rating is None and human.card.person and human.card.person.rating and human.card.ratings:
            rating = float(np.clip(human.card.person.rating, *human.card.ratings))
        ratings = [rating, rating if opponent_rating is None else opponent_rating]
        for given in (value for value in ratings if value is not None):
            if (span := human.card.ratings) is None:
                raise SparringError("This model was trained on games without ratings. Leave the rating out.")
            if not span[0] <= given <= span[1]:
                raise SparringError(f"The rating {given:g} is outside the trained range, {span[0]:g} to {span[1]:g}.")
        if clock is not None and not 0 <= clock < 1e9:
            raise SparringError(f"The clock must be the mover's seconds, not {clock:g}.")
        if clock is not None and time_control is None:
            raise SparringError("--clock needs --time-control.")
        found = human.predict(positions, np.array([[*ratings, *_seconds_in(time_control), clock]], np.float32))
    is_black = games.colour(game, ply)[0]
    chances = sorted(zip(np.exp(found.log_chances).tolist(), positions.moves.tolist(), strict=True), reverse=True)
    loss, draw, win = found.outcome[0].tolist()
    return ChessPrediction(
        moves={as_uci(move, is_black): chance for chance, move in chances},
        blunder_probability=float(found.blunder[0]) if human.card.blunders else None,
        outcome={"win": win, "draw": draw, "loss": loss} if human.card.has_results else None,
    )


def _seconds_in(time_control: str | None) -> tuple[float | None, float | None]:
    if time_control is None:
        return None, None
    if not (found := re.fullmatch(r"(\d{1,6}(?:\.\d+)?)(m?)(?:[+|](\d{1,4}))?", time_control.replace(" ", ""))):
        raise SparringError(f"Write the time control in seconds, as 600+5, or as 10m+5; not {time_control[:40]!r}.")
    base, is_minutes = float(found[1]), bool(found[2])
    if not is_minutes and 0 < base < 30:
        raise SparringError(f"Is {time_control} in minutes? Write it as {found[1]}m+{found[3] or 0}, or in seconds.")
    return base * 60**is_minutes, float(found[3] or 0)
