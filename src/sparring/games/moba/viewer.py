"""A MOBA game that a person watches, as it is played or from its recording."""

import itertools
from pathlib import Path

import numpy as np

from sparring.agents.agent import agent_in
from sparring.core.names import parse_game_name
from sparring.core.recording import Recording
from sparring.games.moba import frames
from sparring.games.moba.game import Moba
from sparring.play.contest import Pairing
from sparring.play.match_batch import MatchBatch
from sparring.play.player import options_for
from sparring.web.play_sessions import PlaySession, Reply, Request, result_so_far


class MobaSession(PlaySession):
    page, can_play, can_watch = Path(__file__).with_name("static") / "moba.html", False, True

    def __init__(self, game: Moba, pairing: Pairing, is_watched: bool, random: np.random.Generator) -> None:
        self._game, self._pairing = game, pairing
        self._matches = game.matches(1, options_for(pairing.seating)._replace(record=True))
        self._batch = MatchBatch(game.spec, self._matches, 1, random)
        self._batch.start(np.zeros(1, int), np.array([pairing.seed]), pairing.seating)
        agents = [agent_in(player.policy) for player in pairing.seating]
        self._estimating = [side for side, agent in enumerate(agents) if agent and agent.architecture.win_head]
        self._estimates: list[float | None] = [None, None]

    def scene(self) -> Reply:
        return frames.scenery(self._game.size) | {"players": [p.name for p in self._pairing.seating], "seat": None}

    def advance(self, request: Request) -> Reply:
        shown: list[frames.Frame] = []
        while len(shown) < max(request.cycles, 1) and not self.result:
            step, choices = self._batch.step()
            for side in self._estimating:
                if (rows := np.array(self._game.spec.sides)[step.seat] == side).any():
                    self._estimates[side] = round(float(choices.win[rows].mean()), 3)
            if len(step.ended):
                self.result = result_so_far(self._pairing, step, self._matches.moves(0))
            shown.append(frames.frame(self._matches.arena) | {"estimates": list(self._estimates)})
        shown = shown or [frames.frame(self._matches.arena)]
        return {"frames": shown, "payoff": self.result and self.result.payoff}


class MobaReplay(PlaySession):
    page = MobaSession.page

    def __init__(self, recording: Recording, game: int) -> None:
        self._game, self._summary = Moba.from_name(parse_game_name(recording.game)), recording.games[game]
        # Playing it through first refuses a damaged game at once.
        rounds = self._game.demonstrations(recording, False).rounds(game)
        self._frames = iter([frames.frame(matches.arena) for matches, _, _ in rounds])

    def scene(self) -> Reply:
        return frames.scenery(self._game.size) | {"players": self._summary.players, "seat": None}

    def advance(self, request: Request) -> Reply:
        shown = list(itertools.islice(self._frames, wanted := max(request.cycles, 1)))
        return {"frames": shown, "payoff": self._summary.payoff if len(shown) < wanted else None}
