"""A batch of matches with a player on each side."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from sparring.agents.policy import Choices, Policy, Turn
from sparring.core.bots import is_in_the_script
from sparring.core.limits import Limits
from sparring.core.protocol import GameSpec, Matches, Options, Step

_POLICIES_BEFORE_PRUNING = 32


class Player(NamedTuple):
    name: str
    policy: Policy | None = None  # None for a mixture, or for one of the game's own players, which the name identifies.
    mixture: tuple[tuple[float, Policy], ...] = ()  # One of these, drawn with its chance, plays each whole game.
    limits: Limits | None = None  # They bind only in a game whose spec has some.

    @property
    def components(self) -> list[tuple[float, "Player"]]:
        return [(chance, self._replace(policy=policy, mixture=())) for chance, policy in self.mixture] or [(1.0, self)]

    @property
    def travels(self) -> bool:
        """Whether another process can play it."""
        return not (is_in_the_script(self.name) or (self.policy and self.policy.is_local))

    def drawn(self, count: int, random: np.random.Generator) -> list["Player"]:
        if not self.mixture:
            return [self] * count
        chances, players = zip(*self.components, strict=True)
        return [players[index] for index in random.choice(len(players), count, p=chances)]


class Table:
    """Steps the matches and has each side's policy answer. A side keeps its player until the match ends."""

    def __init__(self, spec: GameSpec, matches: Matches, places: int, random: np.random.Generator) -> None:
        self.matches = matches
        self._spec, self._random, self._sides = spec, random, np.array(spec.sides)
        self._choices = Choices.empty(0, len(spec.heads))
        self._memory = np.zeros((places, spec.seats, 0), np.float32)
        self._policy_ids = np.zeros((places, 2), np.int64)
        self._policies: dict[int, Policy] = {}  # By `id`, which is unique for as long as they are kept here.

    def seat(self, places: np.ndarray, seeds: np.ndarray, players: Sequence[Player]) -> None:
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

    def step(self) -> tuple[Step, Choices]:
        heads, actions = len(self._spec.heads), self._choices.action
        step = self.matches.step(actions[:, 0] if heads == 1 else actions)
        count = len(step.match)
        self._choices = Choices.empty(count, heads)
        if count:
            turn = Turn(self._spec, step, self._random.random((count, heads)), self._memory)
            policy_ids = self._policy_ids[step.match, self._sides[step.seat]]
            order = policy_ids.argsort(kind="stable")
            changes = (np.flatnonzero(np.diff(policy_ids[order])) + 1).tolist()
            for start, stop in zip([0, *changes], [*changes, count], strict=True):
                self._policies[policy_ids[order[start]]].act(turn, order[start:stop], self._choices)
        return step, self._choices


def options_for(players: Collection[Player]) -> Options:
    """What a batch of matches needs in order to seat these players."""
    own = sorted(player.name for player in players if not player.policy)
    return Options(own, entities=any(player.policy and player.policy.reads_entities for player in players))


def counts_by_side(spec: GameSpec, step: Step) -> np.ndarray:
    """[endings, 2, events]: each side's total of each event, in the matches that have just ended."""
    return (np.array(spec.sides) == [[0], [1]]).astype(np.float32) @ step.tally[step.ended]
