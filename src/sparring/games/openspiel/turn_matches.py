"""OpenSpiel's turn-based games, with each call into it made for the whole batch at once.

This plays exactly as `SpielEpisode` does, in under half the time, but has no bots and keeps no record.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyspiel

from sparring.core.episodes import EVENTS, REWARD, SEEDS
from sparring.core.protocol import GameSpec, Matches, Options, Step, count_outcomes
from sparring.games.openspiel.episode import CHANCE, NOBODY, pays_early, play_chance
from sparring.games.openspiel.views import Viewer

_State = pyspiel.State
_PRIME = np.uint64(0x100000001B3)


class TurnMatches(Matches):
    def __init__(self, game: Any, spec: GameSpec, count: int, options: Options) -> None:
        super().__init__(spec, count)
        self._game, self._spec, self._viewer, self._pays_early = game, spec, Viewer(game), pays_early(game)
        self._cutoff = options.cutoff_seconds or np.inf
        self._states, self._generators = np.empty(count, object), [0] * count
        self._running = np.zeros(count, bool)
        self._asked = self._seats = np.zeros(0, int)

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        self.start_many(np.array([match]), np.array([seed]), players)

    def start_many(self, matches: np.ndarray, seeds: np.ndarray, players: Sequence[str | None]) -> None:
        for match, seed in zip(matches.tolist(), seeds.tolist(), strict=True):
            self._states[match], self._generators[match] = self._game.new_initial_state(), seed % SEEDS
        self._running[matches], self.tally[matches], self.seconds[matches], self.fingerprint[matches] = True, 0, 0, 1

    def step(self, actions: np.ndarray) -> Step:
        moved = self._asked
        list(map(_State.apply_action, self._states[moved], actions.tolist()))
        self.seconds[moved] += 1
        self.fingerprint[moved] = (self.fingerprint[moved] ^ actions.astype(np.uint64)) * _PRIME
        if len(self._spec.events) > len(EVENTS):
            self.tally[moved, self._seats, len(EVENTS) + actions] += 1
        places = np.flatnonzero(self._running)
        players = self._reach_decisions(places)
        over = players == NOBODY
        if len(paid := places if self._pays_early else places[over]):
            self.tally[paid, :, REWARD] = list(map(_State.returns, self._states[paid]))
        ending = over | (self.seconds[places] >= self._cutoff)
        self._settle(places[ending], over[ending])
        self._asked, self._seats = places[~ending], players[~ending]
        states = self._states[self._asked].tolist()
        legal = list(map(_State.legal_actions, states))
        mask = np.zeros((len(states), self._spec.actions), bool)
        rows = np.arange(len(states)).repeat(list(map(len, legal)))
        mask[rows, np.fromiter(itertools.chain.from_iterable(legal), int, len(rows))] = True
        step = self.report(
            self._asked, self._seats, self._viewer.observe_all(states, self._seats), mask, places[ending]
        )
        count_outcomes(step, places[over], (0, 1))
        return step

    def _reach_decisions(self, places: np.ndarray) -> np.ndarray:
        players = np.fromiter(map(_State.current_player, self._states[places]), int, len(places))
        for row in np.flatnonzero(players == CHANCE).tolist():
            place = places[row]
            players[row], self._generators[place], chance_hash = play_chance(
                self._states[place], self._generators[place]
            )
            self.fingerprint[place] = hash((int(self.fingerprint[place]), chance_hash)) % (1 << 63)
        return players

    def _settle(self, ended: np.ndarray, over: np.ndarray) -> None:
        returns = self.tally[ended, :, REWARD]
        lead = (returns - returns[:, ::-1]) * over[:, None] / 2
        self.payoff[ended] = np.clip(0.5 + lead[:, 0] / (2 * self._spec.payoff_range), 0, 1)
        self.cut_off[ended], self._running[ended] = ~over, False
