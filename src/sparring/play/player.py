"""Whoever plays a side: a policy, a mixture of policies, or one of the game's own players."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from sparring.agents.policy import Policy
from sparring.core.bots import is_in_the_script
from sparring.core.limits import Limits
from sparring.core.protocol import Options


class Player(NamedTuple):
    name: str
    policy: Policy | None = None  # None for a mixture, or for one of the game's own players, which the name identifies.
    mixture: tuple[tuple[float, Policy], ...] = ()  # One of these, drawn with its chance, plays each whole game.
    limits: Limits | None = None  # They bind only in a game whose spec has some.

    @property
    def components(self) -> list[tuple[float, "Player"]]:
        return [(chance, self._replace(policy=policy, mixture=())) for chance, policy in self.mixture] or [(1.0, self)]

    @property
    def can_be_sent(self) -> bool:
        """Whether another process can play it."""
        return not (is_in_the_script(self.name) or (self.policy and self.policy.is_local))

    def drawn(self, count: int, random: np.random.Generator) -> list["Player"]:
        if not self.mixture:
            return [self] * count
        chances, players = zip(*self.components, strict=True)
        return [players[index] for index in random.choice(len(players), count, p=chances)]


def options_for(players: Collection[Player]) -> Options:
    """What a batch of matches needs in order to seat these players."""
    own = sorted(player.name for player in players if not player.policy)
    return Options(own, entities=any(player.policy and player.policy.reads_entities for player in players))
