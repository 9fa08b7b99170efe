"""Find a PettingZoo game's factory, and read its players and spaces."""

import functools
import hashlib
import inspect
import json
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from sparring.core.episodes import EVENTS, MOST_COUNTED_ACTIONS
from sparring.core.errors import SparringError
from sparring.core.game_settings import GameSettings
from sparring.core.names import GameName
from sparring.core.protocol import GameSpec
from sparring.core.user_code import describe, find_callable, import_named
from sparring.games.pettingzoo.episodes import ParallelEpisode, SeatMapping, TurnEpisode, ZooEpisode
from sparring.games.pettingzoo.spaces import Layout
from sparring.games.pettingzoo.teams import sides_of

_MOST_PLAYERS = 512


class EnvDescription:
    """All that can be known of a game without playing it."""

    def __init__(self, name: GameName, settings: GameSettings) -> None:
        module_name, _, factory_name = (part.strip() for part in name.variant.partition(":"))
        if not module_name:
            raise SparringError("write it as pettingzoo:MODULE or pettingzoo:MODULE:FACTORY")
        self.module = import_named(module_name)
        arguments = name.arguments()
        factory = find_callable(self.module, factory_name) if factory_name else _usual_factory(self.module, arguments)
        self._new_env = functools.partial(_build, factory, arguments)
        env = self._new_env()
        self.is_parallel = isinstance(env, ParallelEnv)
        self.acts_at_once = self.is_parallel or bool(getattr(env, "metadata", {}).get("is_parallelizable"))
        try:
            self.seat_mapping = _seat_mapping(env, settings)
        except SparringError:
            raise
        except Exception as error:
            raise SparringError(f"its players or spaces cannot be read: {describe(error)}") from error
        env.close()
        layout = self.seat_mapping.layout
        counted = [f"action_{action}" for action in layout.controls[0].choices[0] if self.seat_mapping.counts_actions]
        events = (*EVENTS, *settings.events, *counted)
        if len(set(events)) < len(events):
            raise SparringError(f"game.events repeats a name, or has one of the built-in {', '.join(EVENTS)}")
        shapes = [sight.block for sight in layout.sights], layout.flags, [c.choices for c in layout.controls]
        interface = f"pettingzoo:{self.module.__name__.rpartition('.')[2]}-{_digest(shapes)}"
        self.spec = GameSpec(
            name=str(name),
            variant=_digest((interface, factory.__name__, arguments, self.seat_mapping.sides, settings.max_steps)),
            interface=f"{interface}-real" if layout.action else interface,
            observation=layout.observation,
            action=layout.action,
            observation_size=layout.size,
            heads=layout.heads,
            sides=self.seat_mapping.sides,
            events=events,
            move_columns=("seat", *(f"action_{part}" for part in range(max(len(c.sizes) for c in layout.controls)))),
        )

    def new_episode(self) -> ZooEpisode:
        return (ParallelEpisode if self.is_parallel else TurnEpisode)(self._new_env(), self.seat_mapping)


def _seat_mapping(env: Any, settings: GameSettings) -> SeatMapping:
    players = tuple(getattr(env, "possible_agents", ()))
    if not 0 < len(players) <= _MOST_PLAYERS:
        raise SparringError(f"possible_agents must list everyone who may play, up to {_MOST_PLAYERS}")
    sides = sides_of([str(player) for player in players], settings.teams)
    layout = Layout(env, players, sides, settings.bins)
    few_actions = isinstance(layout.controls[0].space, spaces.Discrete) and sum(layout.heads) <= MOST_COUNTED_ACTIONS
    return SeatMapping(players, sides, layout, settings, counts_actions=few_actions and len(layout.heads) == 1)


def _usual_factory(module: ModuleType, arguments: dict[str, Any]) -> Callable[..., Any]:
    """PettingZoo's own names for it, or else the module's one environment class."""
    named = [getattr(module, name) for name in ("parallel_env", "env", "raw_env") if callable(getattr(module, name, 0))]
    if len(named) > 1:
        try:
            _build(named[0], arguments).close()
        except SparringError:
            return named[1]  # Turn-based games often define a parallel_env that refuses to be made.
    classes = [
        found
        for found in vars(module).values()
        if inspect.isclass(found) and issubclass(found, AECEnv | ParallelEnv) and found.__module__ == module.__name__
    ]
    if not named and len(classes) != 1:
        raise SparringError(f"it has no env or parallel_env. Name the factory: pettingzoo:{module.__name__}:FACTORY")
    return (named or classes)[0]


def _build(factory: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    try:
        env = factory(**arguments)
    except Exception as error:
        raise SparringError(f"making the environment failed: {describe(error)}") from error
    if not isinstance(env, AECEnv | ParallelEnv):
        raise SparringError(f"its factory gave a {type(env).__name__}, not a PettingZoo AECEnv or ParallelEnv")
    return env


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=_plain).encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    return value.round(6).tolist() if isinstance(value, np.ndarray) else str(value)
