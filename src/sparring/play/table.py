"""A batch of matches with a player in every seat."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparring.agents.policy import Choices, Policy
from sparring.games.protocol import Matches, Step


class Player(NamedTuple):
    name: str
    policy: Policy | None = None  # None for one of the game's own players, which the name then identifies.


class Table:
    """Steps the matches and has each seat's policy answer. A seat keeps its player until the match ends."""

    def __init__(self, matches: Matches, places: int, random: np.random.Generator) -> None:
        self.matches = matches
        self._random = random
        self._actions = np.zeros(0, np.int64)
        # Policies are told apart by `id`, and kept alive by `_seated` for as long as they play.
        self._policy_ids = np.zeros((places, 2), np.int64)
        self._seated: list[Sequence[Player]] = [() for _ in range(places)]

    def seat(self, place: int, seed: int, players: Sequence[Player]) -> None:
        self.matches.start(place, seed, [None if player.policy else player.name for player in players])
        self._seated[place] = players
        self._policy_ids[place] = [id(player.policy) for player in players]

    def step(self) -> tuple[Step, Choices]:
        step = self.matches.step(self._actions)
        count = len(step.match)
        choices = Choices.empty(count)
        if count:
            luck = self._random.random(count)
            policy_ids = self._policy_ids[step.match, step.seat]
            order = policy_ids.argsort(kind="stable")
            changes = (np.flatnonzero(np.diff(policy_ids[order])) + 1).tolist()
            for start, stop in zip([0, *changes], [*changes, count], strict=True):
                rows = order[start:stop]
                policy = self._seated[step.match[rows[0]]][step.seat[rows[0]]].policy
                assert policy is not None
                policy.act(step.observation, step.mask, rows, luck, choices)
        self._actions = choices.action
        return step, choices
