"""Write a small OpenSpiel game down as a `Tree`."""

import math
import random
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyspiel

from sparring.core.tree import CHANCE, ROOT, TERMINAL, Tree
from sparring.games.openspiel.views import Viewer

_TYPE = pyspiel.GameType
_PROBES = 200
_MOST_NUMBERS = 1 << 27  # In the tables of observations and masks.


class _Node(NamedTuple):
    """A simultaneous move is two nodes: the second seat decides without seeing `pending`, the first seat's action."""

    state: Any
    pending: int | None = None
    odds: float = 1.0
    reach: float = 1.0
    sequence: tuple[int, int] = (ROOT, ROOT)
    seconds: int = 0
    seen: tuple[int, int] = (0, 0)  # Stands in for information-state strings in games without them.


def estimate_nodes(game: Any, most: int) -> float:
    """Knuth's estimate from random games, or infinity once it is clear that there are far over `most`."""
    if game.get_type().chance_mode == _TYPE.ChanceMode.SAMPLED_STOCHASTIC:
        return math.inf
    chooser, total = random.Random(0), 0.0
    for _ in range(_PROBES):
        state, width = game.new_initial_state(), 1.0
        for _ in range(game.max_move_number() + 1):
            if state.is_terminal():
                break
            actions = state.legal_actions()
            width *= len(actions)
            total += width / _PROBES
            if total > 2 * most:
                return math.inf
            state.apply_action(chooser.choice(actions))
    return total


def enumerate_tree(game: Any, most_nodes: int) -> tuple[Tree, list[list[int]]] | None:
    """The tree and, for each of its states, a history that leads there; or None if the game is too large."""
    if estimate_nodes(game, most_nodes) == math.inf:
        return None
    writer = _Writer(game)
    level = [_Node(game.new_initial_state())]
    while level:
        children: list[_Node] = []
        first_of_next = len(writer.nodes) + len(level)
        level.reverse()
        while level:
            children += writer.add(level.pop(), first_of_next + len(children))
            if first_of_next + len(children) > most_nodes or writer.numbers > _MOST_NUMBERS:
                return None
        level = children
    columns = (*zip(*writer.nodes, strict=True), *zip(*writer.states, strict=True))
    return Tree(*map(np.array, columns)), writer.histories


class _Writer:
    def __init__(self, game: Any) -> None:
        kind = game.get_type()
        self._viewer, self._actions = Viewer(game), game.num_distinct_actions()
        self._hides = kind.information == _TYPE.Information.IMPERFECT_INFORMATION
        self._has_strings = kind.provides_information_state_string
        self._pays_early = kind.reward_model == _TYPE.RewardModel.REWARDS
        self._numbers: dict[Hashable, int] = {}
        self._glimpses: dict[Hashable, int] = {}
        self.nodes: list[tuple[Any, ...]] = []
        self.states: list[tuple[Any, ...]] = []
        self.histories: list[list[int]] = []

    @property
    def numbers(self) -> int:
        return len(self.states) * (self._viewer.size + self._actions)

    def add(self, node: _Node, first_child: int) -> list[_Node]:
        state, children = node.state, []
        if state.is_terminal():
            number = TERMINAL
        elif state.is_chance_node():
            number = CHANCE
            children = [
                node._replace(state=state.child(outcome), odds=odds, reach=node.reach * odds)
                for outcome, odds in state.chance_outcomes()
            ]
        else:
            seat = int(node.pending is not None) if state.is_simultaneous_node() else state.current_player()
            if self._hides and not self._has_strings and node.pending is None:
                node = node._replace(seen=(self._glimpse(node, 0), self._glimpse(node, 1)))
            number = self._state_number(node, seat)
            children = list(self._moves(node, seat, number))
        returns = state.returns() if number == TERMINAL or (self._pays_early and number >= 0) else (0.0, 0.0)
        row = (number, first_child, len(children), node.odds, node.reach, node.sequence, returns, node.seconds)
        self.nodes.append(row)
        return children

    def _glimpse(self, node: _Node, seat: int) -> int:
        key = (node.seen[seat], self._viewer.tensor(node.state, seat).tobytes())
        return self._glimpses.setdefault(key, len(self._glimpses) + 1)

    def _state_number(self, node: _Node, seat: int) -> int:
        state, previous = node.state, node.sequence[seat]
        if not self._hides:
            known: Hashable = tuple(state.history())
        else:
            known = state.information_state_string(seat) if self._has_strings else node.seen[seat]
        observation, mask = np.zeros(self._viewer.size + 2, np.float32), np.zeros(self._actions, bool)
        self._viewer.observe(state, seat, observation, mask)
        # With its own past in the key, even a game of imperfect recall has a best response by backward induction.
        key = (seat, previous, known, observation.tobytes() + mask.tobytes() if self._hides else None)
        number = self._numbers.setdefault(key, len(self.states))
        if number == len(self.states):
            depth = 0 if previous == ROOT else self.states[previous // self._actions][2] + 1
            self.states.append((seat, previous, depth, observation, mask))
            self.histories.append(state.history())
        return number

    def _moves(self, node: _Node, seat: int, number: int) -> Iterator[_Node]:
        state = node.state
        for action in sorted(state.legal_actions(seat)):
            choice = number * self._actions + action
            sequence = (node.sequence[0], choice) if seat else (choice, node.sequence[1])
            if not state.is_simultaneous_node():
                child = state.child(action)
            elif node.pending is None:
                yield node._replace(pending=action, odds=1.0, sequence=sequence)
                continue
            else:
                child = state.clone()
                child.apply_actions([node.pending, action])
            yield _Node(child, None, 1.0, node.reach, sequence, node.seconds + 1, node.seen)


def decisions_in(game: Any) -> Iterator[tuple[Any, int]]:
    """Every position of a small game, with each seat that decides there."""
    waiting = [game.new_initial_state()]
    while waiting:
        if (state := waiting.pop()).is_terminal():
            continue
        if not state.is_chance_node():
            yield from (
                (state, seat) for seat in ((0, 1) if state.is_simultaneous_node() else [state.current_player()])
            )
        waiting += map(state.child, state.legal_actions())


def state_after(game: Any, history: list[int]) -> Any:
    state, actions = game.new_initial_state(), iter(history)
    for action in actions:
        if state.is_simultaneous_node():
            state.apply_actions([action, next(actions)])
        else:
            state.apply_action(action)
    return state
