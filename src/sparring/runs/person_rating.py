"""Rate a person on a run's scale, from their recorded games against its players."""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.privacy import public_name
from sparring.core.recording import SUFFIX, GameSummary, read_recording
from sparring.league.standings import Standings
from sparring.measure.ratings import performance
from sparring.runs.run_folder import RunFolder


def _score(game: GameSummary, side: int) -> float:
    return 0.0 if game.left_by == side else 1 - game.payoff if side else game.payoff


def _is_known(game: GameSummary) -> bool:
    """The first release did not record whether it was the person or the clock that cut a game off."""
    return not game.cut_off or "left_by" in game.model_fields_set


class LeagueScale:
    def __init__(self, run: RunFolder) -> None:
        self._run, (self._state, league) = run, run.read_league()
        standings = Standings.of(league)
        rated = zip(standings.names, standings.ratings.elo.tolist(), standings.games.any(1), strict=True)
        self._ratings = {self.name_of(member): elo for member, elo, has_played in rated if has_played}

    def name_of(self, member: str) -> str:
        """What a recording calls a member. It leaves out where the run is kept."""
        return public_name(f"{self._run.path.resolve().name}/{member}")

    def rate(self, person: str, folder: Path) -> dict[str, Any] | None:
        """A game that the person left counts as lost, and one that the clock ended as drawn."""
        games, name = [], public_name(person)
        for path in folder.glob(f"*{SUFFIX}"):
            with contextlib.suppress(SparringError):
                recording = read_recording(path)
                games += recording.games if public_name(recording.game) == public_name(self._state.game) else []
        results = [
            (self._ratings[game.players[1 - side]], _score(game, side))
            for game in games
            for side in (0, 1)
            if game.players[side] == name and game.players[1 - side] in self._ratings and _is_known(game)
        ]
        if not results:
            return None
        elo, margin = performance(*np.array(results).T)
        return {
            "rating": round(elo),
            "margin": round(margin),
            "games": len(results),
            "best": round(max(self._ratings.values())),
        }
