"""One OpenSpiel match. Chance is drawn here, and a move takes one second."""

from typing import Any

import numpy as np
import pyspiel

from sparring.games.bots import Bot
from sparring.games.episodes import EVENTS, REWARD, Episode, Move
from sparring.games.openspiel.views import Viewer
from sparring.games.protocol import GameSpec
from sparring.games.tree import next_luck

_CHANCE, _BOTH, _NOBODY = (int(getattr(pyspiel.PlayerId, name)) for name in ("CHANCE", "SIMULTANEOUS", "TERMINAL"))
_SEATS = {0: (0,), 1: (1,), _BOTH: (0, 1), _NOBODY: ()}


class SpielEpisode(Episode):
    def __init__(self, game: Any, spec: GameSpec) -> None:
        self._game, self._viewer, self._range = game, Viewer(game), spec.payoff_range
        self._counts_actions = len(spec.events) > len(EVENTS)
        self._pays_early = game.get_type().reward_model == pyspiel.GameType.RewardModel.REWARDS

    def reset(self, seed: int, tally: np.ndarray) -> None:
        self._state, self._generator, self._tally = self._game.new_initial_state(), seed, tally
        self.seconds = self.luck = 0
        self._reach_a_decision()

    def observe(self, seat: int, observation: np.ndarray, mask: np.ndarray) -> None:
        self._viewer.observe(self._state, seat, observation, mask)

    def ask(self, bot: Bot, seat: int, random: np.random.Generator) -> Move:
        chances = self._viewer.consult(bot, self._state, seat, random)
        return [int(random.choice(len(chances), p=chances))]

    def play(self, moves: list[Move]) -> None:
        if len(moves) == 1:
            self._state.apply_action(moves[0][0])
        else:
            self._state.apply_actions([move[0] for move in moves])
        if self._counts_actions:
            for seat, move in zip(self.seats, moves, strict=True):
                self._tally[seat, len(EVENTS) + move[0]] += 1
        self.seconds += 1
        self._reach_a_decision()

    def _reach_a_decision(self) -> None:
        state = self._state
        while (player := state.current_player()) == _CHANCE:
            self._generator, left = next_luck(self._generator)
            for outcome, odds in state.chance_outcomes():  # noqa: B007
                if (left := left - odds) < 0:
                    break
            state.apply_action(outcome)
            self.luck = hash((self.luck, outcome))
        self.seats = _SEATS[player]
        if self._pays_early or not self.seats:
            first, second = self._tally[:, REWARD] = state.returns()
            self.payoff = min(1.0, max(0.0, 0.5 + (first - second) / (4 * self._range)))
