"""One OpenSpiel match. Chance is drawn here, and a move takes one second."""

from typing import Any

import numpy as np
import pyspiel

from sparring.core.bots import Bot
from sparring.core.episodes import EVENTS, REWARD, Episode, Move
from sparring.core.protocol import GameSpec
from sparring.games.openspiel.tree_matches import next_uniform
from sparring.games.openspiel.views import Viewer

CHANCE, _BOTH, NOBODY = (int(getattr(pyspiel.PlayerId, name)) for name in ("CHANCE", "SIMULTANEOUS", "TERMINAL"))
_SEATS = {0: (0,), 1: (1,), _BOTH: (0, 1), NOBODY: ()}


def pays_early(game: Any) -> bool:
    return bool(game.get_type().reward_model == pyspiel.GameType.RewardModel.REWARDS)


def play_chance(state: Any, generator: int) -> tuple[int, int, int]:
    """Play any chance events. Returns who is then to move, the generator's new state, and a hash of what happened."""
    chance_hash = 0
    while (player := state.current_player()) == CHANCE:
        generator, left = next_uniform(generator)
        for outcome, odds in state.chance_outcomes():  # noqa: B007
            if (left := left - odds) < 0:
                break
        state.apply_action(outcome)
        chance_hash = hash((chance_hash, outcome))
    return player, generator, chance_hash


class SpielEpisode(Episode):
    def __init__(self, game: Any, spec: GameSpec) -> None:
        self._game, self._viewer, self._range = game, Viewer(game), spec.payoff_range
        self._counts_actions = len(spec.events) > len(EVENTS)
        self._pays_early = pays_early(game)

    def reset(self, seed: int, tally: np.ndarray) -> None:
        self._state, self._generator, self._tally = self._game.new_initial_state(), seed, tally
        self.seconds = self.chance_hash = 0
        self._reach_a_decision()

    def observe(self, seat: int, observation: np.ndarray, mask: np.ndarray) -> None:
        self._viewer.observe(self._state, seat, observation, mask)

    def ask(self, bot: Bot, seat: int, random: np.random.Generator) -> Move:
        chances = self._viewer.consult(bot, self._state, seat, random)
        return [int(random.choice(len(chances), p=chances))]

    def describe(self, seat: int) -> tuple[str, dict[int, str]]:
        state, kind = self._state, self._game.get_type()
        if state.is_terminal() or kind.information == pyspiel.GameType.Information.PERFECT_INFORMATION:
            text = str(state)
        elif kind.provides_information_state_string:
            text = state.information_state_string(seat)
        else:
            text = (
                state.observation_string(seat)
                if kind.provides_observation_string
                else str(self._viewer.tensor(state, seat))
            )
        legal = state.legal_actions(seat) if seat in self.seats else []
        return text, {action: state.action_to_string(seat, action) for action in legal}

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
        player, self._generator, chance_hash = play_chance(state, self._generator)
        self.chance_hash = hash((self.chance_hash, chance_hash))
        self.seats = _SEATS[player]
        if self._pays_early or not self.seats:
            first, second = self._tally[:, REWARD] = state.returns()
            self.payoff = min(1.0, max(0.0, 0.5 + (first - second) / (4 * self._range)))
