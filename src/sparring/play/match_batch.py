"""A batch of matches with a player on each side."""

from collections.abc import Sequence

import numpy as np

from sparring.agents.policy import Choices, Policy, Turn
from sparring.core.protocol import GameSpec, Matches, Step
from sparring.play.player import Player

_POLICIES_BEFORE_PRUNING = 32


class MatchBatch:
    """Steps the matches and has each side's policy answer. A side keeps its player until the match ends."""

    def __init__(self, spec: GameSpec, matches: Matches, places: int, random: np.random.Generator) -> None:
        self.matches = matches
        self._spec, self._random, self._sides = spec, random, np.array(spec.sides)
        self._choices = Choices.empty(0, len(spec.heads))
        self._memory = np.zeros((places, spec.seats, 0), np.float32)
        self._policy_ids = np.zeros((places, 2), np.int64)
        self._policies: dict[int, Policy] = {}  # By `id`, which is unique for as long as they are kept here.

    def start(self, places: np.ndarray, seeds: np.ndarray, players: Sequence[Player]) -> None:
        if self._spec.limits is not None:
            self.matches.bind(places, [player.limits for player in players])
        self.matches.start_many(places, seeds, [None if player.policy else player.name for player in players])
        self._policy_ids[places] = [id(player.policy) for player in players]
        for policy in (player.policy for player in players if player.policy):
            self._policies[id(policy)] = policy
            if (lacking := policy.memory_size - self._memory.shape[2]) > 0:
                self._memory = np.pad(self._memory, [(0, 0), (0, 0), (0, lacking)])
        self._memory[places] = 0
        if len(self._policies) > _POLICIES_BEFORE_PRUNING:
            seated = set(np.unique(self._policy_ids).tolist())
            self._policies = {key: policy for key, policy in self._policies.items() if key in seated}

    def observe(self) -> Step:
        """Send the latest choices to the game, and get the decisions that are due next."""
        actions = self._choices.action
        return self.matches.step(actions[:, 0] if len(self._spec.heads) == 1 else actions)

    def act(self, step: Step) -> tuple[Turn, Choices]:
        """Call each policy once, for all its decisions. A `Caller`'s rows are left for the caller to fill in."""
        count, heads = len(step.match), len(self._spec.heads)
        turn = Turn(self._spec, step, self._random.random((count, heads)), self._memory)
        self._choices, policy_ids = Choices.empty(count, heads), self._policy_ids[step.match, self._sides[step.seat]]
        order = policy_ids.argsort(kind="stable")
        changes = (np.flatnonzero(np.diff(policy_ids[order])) + 1).tolist()
        for start, stop in zip([0, *changes], [*changes, count], strict=True) if count else ():
            self._policies[policy_ids[order[start]]].act(turn, order[start:stop], self._choices)
        return turn, self._choices

    def step(self) -> tuple[Step, Choices]:
        return (step := self.observe()), self.act(step)[1]

    def rows_of(self, policy: Policy, step: Step) -> np.ndarray:
        return np.flatnonzero(self._policy_ids[step.match, self._sides[step.seat]] == id(policy))


def counts_by_side(spec: GameSpec, step: Step) -> np.ndarray:
    """[endings, 2, events]: each side's total of each event, in the matches that have just ended."""
    return (np.array(spec.sides) == [[0], [1]]).astype(np.float32) @ step.tally[step.ended]
