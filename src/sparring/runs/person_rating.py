"""Rate a person on a run's scale, from their recorded games against its players."""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.recording import SUFFIX, read_recording
from sparring.league.standings import Standings
from sparring.measure.ratings import performance
from sparring.runs.run_folder import RunFolder


class LeagueScale:
    def __init__(self, run: RunFolder) -> None:
        self._run, (self._state, league) = run, run.read_league()
        standings = Standings.of(league)
        rated = zip(standings.names, standings.ratings.elo.tolist(), standings.games.any(1), strict=True)
        self._ratings = {self.name_of(member): elo for member, elo, has_played in rated if has_played}

    def name_of(self, member: str) -> str:
        """What a recording calls a member. It leaves out where the run is kept."""
        return f"{self._run.path.resolve().name}/{member}"

    def rate(self, person: str, folder: Path) -> dict[str, Any] | None:
        """Games that were left unfinished, or that the clock ended, are not counted."""
        games = []
        for path in folder.glob(f"*{SUFFIX}"):
            with contextlib.suppress(SparringError):
                recording = read_recording(path)
                games += [game for game in recording.games if recording.game == self._state.game and not game.cut_off]
        results = [
            (self._ratings[game.players[1 - side]], 1 - game.payoff if side else game.payoff)
            for game in games
            for side in (0, 1)
            if game.players[side] == person and game.players[1 - side] in self._ratings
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
