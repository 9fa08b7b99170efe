"""One PettingZoo match, by either of its two interfaces.

However the game ends it, by termination or by truncation, the match is over and its rewards so far decide the payoff.
"""

import abc
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparring.core.bots import Bot
from sparring.core.episodes import EVENTS, REWARD, Episode, Move
from sparring.core.errors import SparringError
from sparring.core.game_settings import GameSettings
from sparring.core.heads import layout_of
from sparring.games.pettingzoo.spaces import Layout


@dataclass(frozen=True)
class SeatMapping:
    """What all of a game's episodes share."""

    players: tuple[Any, ...]  # By seat.
    sides: tuple[int, ...]
    layout: Layout
    settings: GameSettings
    counts_actions: bool

    def shown(self, seat: int, move: Move) -> list[Any]:
        return [str(self.players[seat]), np.asarray(self.layout.controls[seat].action_of(move)).tolist()]

    def shown_parts(self, seat: int, parts: list[int]) -> list[Any]:
        control = self.layout.controls[seat]
        return self.shown(seat, control.move_for(parts[control.heads]))


class ZooEpisode(Episode):
    def __init__(self, env: Any, seat_mapping: SeatMapping) -> None:
        self._env, self._seat_mapping, self._layout = env, seat_mapping, seat_mapping.layout
        self._seat_of = {player: seat for seat, player in enumerate(seat_mapping.players)}
        self._signs = 1 - 2 * np.array(seat_mapping.sides)
        self._views: dict[int, tuple[Any, Any]] = {}  # The observation and info of each seat that must decide.

    def reset(self, seed: int, tally: np.ndarray) -> None:
        self._tally, self.steps, self.seconds = tally, 0, 0.0
        self.rewards = [0.0] * len(self._seat_mapping.players)
        self.infos: dict[int, Mapping[str, Any]] = {}  # Each seat's latest.
        self._begin(seed)
        self._settle()

    def describe(self, seat: int) -> tuple[str, dict[int, str]]:
        if getattr(self._env, "render_mode", None) == "ansi":
            return str(self._env.render()), {}
        seen = self._views.get(seat, ("", None))[0]
        seen = seen.get("observation", seen) if isinstance(seen, Mapping) else seen
        # A board's planes read best one after another.
        return str(np.moveaxis(seen, -1, 0) if getattr(seen, "ndim", 0) == 3 else seen), {}

    def play(self, moves: list[Move]) -> None:
        actions = {}
        for seat, move in zip(self.seats, moves, strict=True):
            control = self._layout.controls[seat]
            actions[self._seat_mapping.players[seat]] = control.action_of(move)
            if self._seat_mapping.counts_actions:
                self._tally[seat, move[0] - int(control.choices[0][0]) - control.sizes[0]] += 1
        self._advance(actions)
        self.steps += 1
        self.seconds = self.steps * self._seat_mapping.settings.step_seconds
        self._settle()

    @abc.abstractmethod
    def _begin(self, seed: int) -> None: ...

    @abc.abstractmethod
    def _advance(self, actions: dict[Any, Any]) -> None: ...

    def _seat(self, player: Any) -> int:
        if player not in self._seat_of:
            raise ValueError(f"the player {player!r} is not among possible_agents")
        return self._seat_of[player]

    def _pay(self, rewards: Mapping[Any, Any]) -> None:
        for player, reward in rewards.items():
            if reward:
                seat = self._seat(player)
                self._tally[seat, REWARD] = self.rewards[seat] = self.rewards[seat] + _number(reward, "a reward")

    def _note(self, seat: int, info: Any) -> None:
        if info and isinstance(info, Mapping):
            self.infos[seat] = dict(info)
            for event, key in enumerate(self._seat_mapping.settings.events, len(EVENTS)):
                if info.get(key) is not None:
                    self._tally[seat, event] += _number(info[key], f"info[{key!r}]")

    def _settle(self) -> None:
        settings = self._seat_mapping.settings
        self.seats = () if self.steps == settings.max_steps else sorted(self._views)
        if not self.seats:
            lead = self.lead(settings.payoff) or 0.0
            self.chance_hash = hash(lead)
            self.payoff = min(1.0, max(0.0, 0.5 + lead / (2 * (settings.payoff_range or 1.0))))

    def lead(self, key: str | None) -> float | None:
        """The first side's reward less the second's; or with a key, the same for what `info` reports, if it does."""
        if key is None:
            return float(self._signs @ self.rewards)
        reported: list[list[float]] = [[], []]
        for seat, info in self.infos.items():
            if info.get(key) is not None:
                reported[self._seat_mapping.sides[seat]].append(_number(info[key], f"info[{key!r}]"))
        first, second = (float(np.mean(side)) if side else None for side in reported)
        if first is None or second is None:
            return None if first is second else 2 * ((first or 0.0) - (second or 0.0))
        return first - second

    def observe(self, seat: int, observation: np.ndarray, mask: np.ndarray) -> None:
        layout, (seen, info) = self._layout, self._views[seat]
        sight, control = layout.sights[seat], layout.controls[seat]
        observation[sight.block], observation[layout.flags[seat]] = sight.flatten(seen), 1
        mask[:] = layout.idle_mask
        mask[control.options] = control.legal(seen, info)

    def ask(self, bot: Bot, seat: int, random: np.random.Generator) -> Move:
        control, (seen, info) = self._layout.controls[seat], self._views[seat]
        mask = control.legal(seen, info)
        answer = bot.answer(lambda: seen, mask, seat, lambda: self._env, random)
        if control.is_continuous:
            values = np.ravel(answer)
            if values.dtype.kind not in "biuf" or len(values) != len(control.sizes) or not np.isfinite(values).all():
                raise SparringError(f"{bot.name} returned {answer!r:.80}, which is no action in {control.space}.")
            return control.move_of(np.clip(values, *control.bounds))
        if all(len(levels) == levels[-1] + 1 - levels[0] for levels in control.choices):
            firsts = [int(levels[0]) for levels in control.choices]
            if any(firsts):
                answer = np.ravel(answer) - firsts
            return control.move_for(bot.parts(answer, mask, layout_of(control.sizes), random))
        return control.move_of(answer)

    def move_for(self, seat: int, parts: list[int]) -> Move:
        control = self._layout.controls[seat]
        return control.move_for(parts[control.heads])

    def parts_for(self, seat: int, move: Move) -> list[int]:
        control, parts = self._layout.controls[seat], [0] * len(self._layout.heads)
        parts[control.heads] = control.nearest(np.reshape(control.action_of(move), (1, -1)))[0].tolist()
        return parts

    def shown(self, seat: int, move: Move) -> Any:
        return self._seat_mapping.shown(seat, move)


class ParallelEpisode(ZooEpisode):
    def _begin(self, seed: int) -> None:
        observations, infos = self._env.reset(seed=seed)
        self._look(observations, infos, {}, {})

    def _advance(self, actions: dict[Any, Any]) -> None:
        observations, rewards, terminations, truncations, infos = self._env.step(actions)
        self._pay(rewards)
        for player, info in infos.items():
            if player in self._seat_of:
                self._note(self._seat_of[player], info)
        self._look(observations, infos, terminations, truncations)

    def _look(self, observations: Any, infos: Any, terminations: Any, truncations: Any) -> None:
        self._views = {
            self._seat(player): (observations[player], infos.get(player))
            for player in self._env.agents
            if not (terminations.get(player) or truncations.get(player))
        }


class TurnEpisode(ZooEpisode):
    """The AEC interface. A player's info is read each time that its turn comes, the one after its end included."""

    def _begin(self, seed: int) -> None:
        self._env.reset(seed=seed)
        self._look()

    def _advance(self, actions: dict[Any, Any]) -> None:
        self._env.step(*actions.values())
        self._pay(self._env.rewards)
        self._look()

    def _look(self) -> None:
        env, self._views = self._env, {}
        while remaining := len(env.agents):
            player = env.agent_selection
            seat, info = self._seat(player), env.infos.get(player)
            self._note(seat, info)
            if not (env.terminations[player] or env.truncations[player]):
                self._views[seat] = env.observe(player), info
                return
            env.step(None)
            if len(env.agents) >= remaining and player in env.agents:
                raise ValueError(f"{player} has finished, but step(None) did not remove it from agents")


def _number(value: Any, what: str) -> float:
    number = float(np.asarray(value).item())
    if not math.isfinite(number):
        raise ValueError(f"{what} is {number}")
    return number
