"""An OpenSpiel game behind the `Game` protocol."""

import functools
import re
from typing import Any, Self

import numpy as np
import pyspiel

from sparring.core import bots
from sparring.core.decision_log import DecisionLog
from sparring.core.episodes import EVENTS, MOST_COUNTED_ACTIONS, EpisodeMatches, EpisodeReplays
from sparring.core.errors import SparringError
from sparring.core.names import GameName
from sparring.core.parts import Symmetry
from sparring.core.protocol import Game, GameSpec, Matches, Options
from sparring.core.recording import Recording
from sparring.core.tree import Tree
from sparring.games.openspiel.enumeration import decisions_in, enumerate_tree, state_after
from sparring.games.openspiel.episode import SpielEpisode
from sparring.games.openspiel.loading import load_spiel
from sparring.games.openspiel.tree_matches import TreeMatches
from sparring.games.openspiel.trial import check_survives
from sparring.games.openspiel.turn_matches import TurnMatches
from sparring.games.openspiel.views import Viewer

_TYPE = pyspiel.GameType
_MOST_NODES = 1_500_000
_MOST_NODES_TO_WALK = 60_000  # Writing a larger tree down takes seconds, which a short match would not win back.
_FEWEST_QUESTIONS = 20_000  # A bot that answers alike so often is taken to be deterministic.
# On a square board these are the same however it is turned or mirrored. OpenSpiel does not say so.
_SYMMETRIC = ("go", "gomoku", "mnk", "othello", "tic_tac_toe")
_SQUARE: tuple[Symmetry, ...] = ("quarter_turn", "mirror")

_enumerate = functools.lru_cache(4)(lambda name, most: enumerate_tree(pyspiel.load_game(name), most))


class SpielGame(Game):
    def __init__(self, text: str) -> None:
        game = self._game = load_spiel(text)
        kind, viewer = game.get_type(), Viewer(game)
        self._tensor_size = viewer.size
        in_the_open = kind.information == _TYPE.Information.PERFECT_INFORMATION
        takes_turns = kind.dynamics == _TYPE.Dynamics.SEQUENTIAL
        parameters = kind.parameter_specification | game.get_parameters()
        self.spec = GameSpec(
            name=f"openspiel:{str(game).removesuffix('()')}",
            variant=f"{kind.short_name}{sorted(parameters.items())}",
            interface=f"openspiel:{kind.short_name}",
            observation_size=viewer.size + 2,
            observation=viewer.parts(_SQUARE if kind.short_name in _SYMMETRIC else ()),
            heads=(game.num_distinct_actions(),),
            kind="perfect_information" if in_the_open and takes_turns else "hidden_information",
            events=(*EVENTS, *_action_events(game)),
            payoff_range=(game.max_utility() - game.min_utility()) / 2 or 1.0,
            move_columns=("seat", "action"),
        )
        self._new_episode = functools.partial(SpielEpisode, game, self.spec)

    @classmethod
    def from_name(cls, name: GameName) -> Self:
        if "(" in (text := str(name).partition(":")[2]):
            check_survives(text)
        return cls(text)

    def matches(self, count: int, options: Options) -> Matches:
        if not (options.players or options.record):
            if small := self.tree(quick=True):
                return TreeMatches(self.spec, small, count, options)
            # A game written in Python may crash, and episodes report how.
            is_compiled = type(self._game).__module__.startswith("pyspiel")
            if self._game.get_type().dynamics == _TYPE.Dynamics.SEQUENTIAL and is_compiled:
                return TurnMatches(self._game, self.spec, count, options)
        return EpisodeMatches(self.spec, count, options, self._new_episode)

    def has_player(self, name: str) -> bool:
        return name.startswith(bots.PREFIX) and bots.load_bot(name) is not None

    @property
    def recipe_defaults(self) -> dict[str, Any]:
        # A seat's reward less its opponent's is twice its winnings.
        return {"reward": {"payoff": 0, "weights": {"reward": 0.5 / self.spec.payoff_range}}}

    def demonstrations(self, recording: Recording, entities: bool) -> EpisodeReplays:
        return EpisodeReplays(self.spec, recording, self._new_episode)

    def _written(self, quick: bool) -> tuple[Tree, list[list[int]]] | None:
        small = _enumerate(str(self._game), _MOST_NODES_TO_WALK)
        return small if small or quick else _enumerate(str(self._game), _MOST_NODES)

    def tree(self, quick: bool) -> Tree | None:
        written = self._written(quick)
        return written[0] if written else None

    def tabulate(self, player: str) -> np.ndarray | None:
        written = self._written(quick=False)
        if written is None:
            return None
        (tree, histories), bot = written, bots.load_bot(player)
        viewer, random = Viewer(self._game), np.random.default_rng(0)
        table = np.zeros(tree.mask.shape)
        for row, history, seat in zip(table, histories, tree.seat.tolist(), strict=True):
            state = state_after(self._game, history)
            row[:] = viewer.consult(bot, state, seat, random)
            for _ in range(1 + _FEWEST_QUESTIONS // len(table)):
                if (viewer.consult(bot, state, seat, random) != row).any():
                    return None
        return None if self._peeks(bot) else table

    def _peeks(self, bot: bots.Bot) -> bool:
        """Whether a bot answers differently in two positions that its seat cannot tell apart."""
        kind, viewer, random = self._game.get_type(), Viewer(self._game), np.random.default_rng(0)
        if not bot.reads_state or kind.information == _TYPE.Information.PERFECT_INFORMATION:
            return False
        answers: dict[tuple, bytes] = {}
        for state, seat in decisions_in(self._game):
            known = state.information_state_string(seat) if kind.provides_information_state_string else ""
            answer = viewer.consult(bot, state, seat, random).tobytes()
            if answers.setdefault((seat, known, viewer.tensor(state, seat).tobytes()), answer) != answer:
                return True
        return False

    def translate(self, log: DecisionLog) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        tensors = log.observation.reshape(len(log.seat), -1)
        if tensors.shape[1] != self._tensor_size:
            method = "information_state_tensor" if Viewer(self._game).recalls else "observation_tensor"
            raise SparringError(f"an observation has {tensors.shape[1]} numbers, but {method} has {self._tensor_size}")
        seats = np.eye(2, dtype=np.float32)[log.seat]
        return super().translate(log._replace(observation=np.hstack([tensors, seats], dtype=np.float32)))


def _action_events(game: Any) -> list[str]:
    """Actions are counted under the game's own names for them, where those are words such as `Raise`."""
    count = game.num_distinct_actions()
    if count > MOST_COUNTED_ACTIONS:
        return []
    numbered = [f"action_{action}" for action in range(count)]
    if game.get_type().short_name not in ("kuhn_poker", "leduc_poker") and not isinstance(game, pyspiel.MatrixGame):
        return numbered  # Other games may name an action only in a state where it is legal.
    state = game.new_initial_state()
    names = [re.sub(r"\W+", "_", state.action_to_string(0, action)).lower() for action in range(count)]
    return names if len({*names, *EVENTS}) == count + len(EVENTS) else numbered
