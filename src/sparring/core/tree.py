"""A small game written down whole, and matches that walk it in compiled code."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparring.core.episodes import DRAW, EVENTS, LOSS, REWARD, SEEDS, WIN
from sparring.core.jit import kernel
from sparring.core.protocol import GameSpec, Matches, Options, Step

CHANCE, TERMINAL = -1, -2
ROOT = -1  # The sequence of a seat that has not yet moved.
_MULTIPLIER, _INCREMENT, _MODULUS = 6364136223846793005, 1442695040888963407, 1 << 64


class Tree(NamedTuple):
    """Nodes are histories, parents first. A state is what one seat knows at a decision, its own past included.

    A sequence is a seat's latest choice, as state * actions + action.
    """

    # For each node.
    state: np.ndarray  # Its state, CHANCE or TERMINAL.
    first_child: np.ndarray  # Children are adjacent, in the order of their actions.
    children: np.ndarray
    odds: np.ndarray  # Of the chance event that leads here from the parent.
    reach: np.ndarray  # The product of all such odds from the root.
    sequence: np.ndarray  # [nodes, 2]
    returns: np.ndarray  # [nodes, 2]: each seat's reward so far.
    seconds: np.ndarray
    # For each state.
    seat: np.ndarray
    previous: np.ndarray  # The seat's sequence before this decision.
    depth: np.ndarray  # How many decisions the seat made before it.
    observation: np.ndarray
    mask: np.ndarray

    @property
    def lead(self) -> np.ndarray:
        """The first seat's winnings at each node, with any constant sum taken out."""
        return (self.returns[:, 0] - self.returns[:, 1]) / 2


def next_luck(luck: int) -> tuple[int, float]:
    """A generator's next state, and a uniform number. `_draw` is the same in compiled code."""
    luck = (luck * _MULTIPLIER + _INCREMENT) % _MODULUS
    return luck, (((luck ^ (luck >> 32)) * _MULTIPLIER % _MODULUS) >> 11) / (1 << 53)


@kernel
def _draw(lucks: np.ndarray, place: int) -> float:
    luck = lucks[place] = lucks[place] * np.uint64(_MULTIPLIER) + np.uint64(_INCREMENT)
    return float(((luck ^ (luck >> np.uint64(32))) * np.uint64(_MULTIPLIER)) >> np.uint64(11)) / (1 << 53)


class TreeMatches(Matches):
    """Plays exactly as the game's episodes do, many times faster."""

    def __init__(self, spec: GameSpec, tree: Tree, count: int, options: Options) -> None:
        super().__init__(spec, count)
        self._tree, self._range, self._cutoff = tree, spec.payoff_range, options.cutoff_seconds or np.inf
        self._node, self._luck = np.full(count, -1), np.zeros(count, np.uint64)
        self._asked, self._ended = np.zeros(count, np.int64), np.zeros(count, np.int64)
        self._decisions = 0

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        self.start_many(np.array([match]), np.array([seed]), players)

    def start_many(self, matches: np.ndarray, seeds: np.ndarray, players: Sequence[str | None]) -> None:
        self._node[matches], self._luck[matches], self.tally[matches] = 0, seeds % SEEDS, 0

    def step(self, actions: np.ndarray) -> Step:
        tree, asked = self._tree, self._asked[: self._decisions]
        if not tree.mask[tree.state[self._node[asked]], actions].all():
            raise ValueError("An action is not legal.")
        _answer(tree, self._node, asked, actions, self.tally)
        standing = (self.seconds, self.tally, self.payoff, self.cut_off, self.fingerprint)
        self._decisions, endings = _play_on(
            tree, self._node, self._luck, self._range, self._cutoff, self._asked, self._ended, *standing
        )
        asked = self._asked[: self._decisions]
        states = tree.state[self._node[asked]]
        seen = (tree.seat[states], tree.observation.take(states, axis=0), tree.mask.take(states, axis=0))
        return self.report(asked, *seen, self._ended[:endings])


_FIRST_ACTION_EVENT = len(EVENTS)


@kernel
def _answer(tree: Tree, nodes: np.ndarray, asked: np.ndarray, actions: np.ndarray, tally: np.ndarray) -> None:
    for row in range(len(asked)):
        place, action = asked[row], actions[row]
        state, child = tree.state[nodes[place]], tree.first_child[nodes[place]]
        for earlier in range(action):
            child += tree.mask[state, earlier]
        nodes[place] = child
        if tally.shape[2] > _FIRST_ACTION_EVENT:
            tally[place, tree.seat[state], _FIRST_ACTION_EVENT + action] += 1


@kernel
def _play_on(
    tree: Tree,
    nodes: np.ndarray,
    lucks: np.ndarray,
    payoff_range: float,
    cutoff: float,
    asked: np.ndarray,
    ended: np.ndarray,
    seconds: np.ndarray,
    tally: np.ndarray,
    payoff: np.ndarray,
    cut_off: np.ndarray,
    fingerprint: np.ndarray,
) -> tuple[int, int]:
    decisions = endings = 0
    for place in range(len(nodes)):
        node = nodes[place]
        if node < 0:
            continue
        while tree.state[node] == CHANCE:
            left, last = _draw(lucks, place), tree.first_child[node] + tree.children[node] - 1
            node = tree.first_child[node]
            while node < last and left >= tree.odds[node]:
                left -= tree.odds[node]
                node += 1
        nodes[place], seconds[place] = node, tree.seconds[node]
        tally[place, 0, REWARD], tally[place, 1, REWARD] = tree.returns[node, 0], tree.returns[node, 1]
        over = tree.state[node] == TERMINAL
        if not over and seconds[place] < cutoff:
            asked[decisions] = place
            decisions += 1
            continue
        lead = (tree.returns[node, 0] - tree.returns[node, 1]) / 2 if over else 0.0
        payoff[place], cut_off[place], fingerprint[place] = 0.5 + lead / (2 * payoff_range), not over, node + 1
        if over:
            tally[place, 0, WIN if lead > 0 else LOSS if lead < 0 else DRAW] = 1
            tally[place, 1, LOSS if lead > 0 else WIN if lead < 0 else DRAW] = 1
        nodes[place], ended[endings] = -1, place
        endings += 1
    return decisions, endings
