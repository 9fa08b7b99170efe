"""Matches that walk a small game's tree in compiled code."""

from collections.abc import Sequence

import numpy as np

from sparring.core.episodes import EVENTS, REWARD, SEEDS
from sparring.core.jit import kernel
from sparring.core.protocol import GameSpec, Matches, Options, Step, count_outcomes
from sparring.core.tree import CHANCE, TERMINAL, Tree

_MULTIPLIER, _INCREMENT, _MODULUS = 6364136223846793005, 1442695040888963407, 1 << 64


def next_uniform(state: int) -> tuple[int, float]:
    """A generator's next state, and a uniform number. `_draw` is the same in compiled code."""
    state = (state * _MULTIPLIER + _INCREMENT) % _MODULUS
    return state, (((state ^ (state >> 32)) * _MULTIPLIER % _MODULUS) >> 11) / (1 << 53)


@kernel
def _draw(generators: np.ndarray, place: int) -> float:
    state = generators[place] = generators[place] * np.uint64(_MULTIPLIER) + np.uint64(_INCREMENT)
    return float(((state ^ (state >> np.uint64(32))) * np.uint64(_MULTIPLIER)) >> np.uint64(11)) / (1 << 53)


class TreeMatches(Matches):
    """Plays exactly as the game's episodes do, many times faster."""

    def __init__(self, spec: GameSpec, tree: Tree, count: int, options: Options) -> None:
        super().__init__(spec, count)
        self._tree, self._range, self._cutoff = tree, spec.payoff_range, options.cutoff_seconds or np.inf
        self._node, self._generators = np.full(count, -1), np.zeros(count, np.uint64)
        self._asked, self._ended = np.zeros(count, np.int64), np.zeros(count, np.int64)
        self._decisions = 0

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        self.start_many(np.array([match]), np.array([seed]), players)

    def start_many(self, matches: np.ndarray, seeds: np.ndarray, players: Sequence[str | None]) -> None:
        self._node[matches], self._generators[matches], self.tally[matches] = 0, seeds % SEEDS, 0

    def step(self, actions: np.ndarray) -> Step:
        tree, asked = self._tree, self._asked[: self._decisions]
        if not tree.mask[tree.state[self._node[asked]], actions].all():
            raise ValueError("An action is not legal.")
        _answer(tree, self._node, asked, actions, self.tally)
        step = self.report(self._asked, *(self._asked,) * 3, self._ended)  # The kernel fills it, and it is cut below.
        self._decisions, endings = _play_on(tree, self._node, self._generators, self._range, self._cutoff, step)
        asked, ended = self._asked[: self._decisions], self._ended[:endings]
        count_outcomes(step, ended[~self.cut_off[ended]], (0, 1))
        states = tree.state[self._node[asked]]
        seen = (tree.seat[states], tree.observation.take(states, axis=0), tree.mask.take(states, axis=0))
        return self.report(asked, *seen, ended)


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
    tree: Tree, nodes: np.ndarray, generators: np.ndarray, payoff_range: float, cutoff: float, out: Step
) -> tuple[int, int]:
    decisions = endings = 0
    for place in range(len(nodes)):
        node = nodes[place]
        if node < 0:
            continue
        while tree.state[node] == CHANCE:
            left, last = _draw(generators, place), tree.first_child[node] + tree.children[node] - 1
            node = tree.first_child[node]
            while node < last and left >= tree.odds[node]:
                left -= tree.odds[node]
                node += 1
        nodes[place], out.seconds[place] = node, tree.seconds[node]
        out.tally[place, 0, REWARD], out.tally[place, 1, REWARD] = tree.returns[node, 0], tree.returns[node, 1]
        over = tree.state[node] == TERMINAL
        if not over and out.seconds[place] < cutoff:
            out.match[decisions] = place
            decisions += 1
            continue
        lead = (tree.returns[node, 0] - tree.returns[node, 1]) / 2 if over else 0.0
        out.payoff[place], out.cut_off[place], out.fingerprint[place] = (
            0.5 + lead / (2 * payoff_range),
            not over,
            node + 1,
        )
        nodes[place], out.ended[endings] = -1, place
        endings += 1
    return decisions, endings
