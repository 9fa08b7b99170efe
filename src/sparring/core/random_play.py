"""Play a game at random, to find out what it is like."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.protocol import Game, GameSpec, Matches, Options, Step

_LONGEST_GAME = 1_000_000
_SAMPLED_DECISIONS, _SAMPLED_SECONDS = 2000, 2.0


def random_actions(spec: GameSpec, mask: np.ndarray, random: np.random.Generator) -> np.ndarray:
    actions, _ = spec.layout.at_random(mask, random.random((len(mask), len(spec.heads))))
    return actions[:, 0] if len(spec.heads) == 1 else actions


def random_steps(spec: GameSpec, matches: Matches, count: int, random: np.random.Generator) -> Iterator[Step]:
    """Without end: a finished match is followed by another."""
    vacant, mask = np.arange(count), np.zeros((0, spec.actions), bool)
    while True:
        matches.start_many(vacant, random.integers(1 << 31, size=len(vacant)), (None, None))
        step = matches.step(random_actions(spec, mask, random))
        yield step
        vacant, mask = step.ended.copy(), step.mask


class RandomPlayStatistics(NamedTuple):
    decisions: float  # In a game, by all seats together.
    seconds: float  # Of a game.
    margin: float  # The root mean square of 2 * payoff - 1, among the games that were not drawn; else 1.
    mean: np.ndarray  # Of each number in an observation.
    reach: np.ndarray  # How far each strayed from its mean.
    deviation: np.ndarray
    largest: np.ndarray  # Whatever its sign.


@functools.lru_cache(1)
def random_play_statistics(game: Game) -> RandomPlayStatistics:
    """From whole games. The same game always gives the same figures."""
    spec = game.spec
    total, low, high = np.zeros(spec.observation_size), np.inf, -np.inf
    squares = np.zeros_like(total)
    seen, games, seconds, leads = 0, 0, 0.0, []
    for number, step in enumerate(random_steps(spec, game.matches(1, Options()), 1, np.random.default_rng(0))):
        seen += len(step.match)
        if len(step.match):
            total += step.observation.sum(0, dtype=float)
            squares += np.square(step.observation, dtype=float).sum(0)
            low, high = np.minimum(low, step.observation.min(0)), np.maximum(high, step.observation.max(0))
        if len(step.ended):
            games, seconds = games + 1, seconds + float(step.seconds[0])
            leads.append(2 * float(step.payoff[0]) - 1)
            if max(seen, games) >= _SAMPLED_DECISIONS or seen * spec.decision_cost > _SAMPLED_SECONDS:
                break
        elif number > _LONGEST_GAME:
            raise SparringError(f"A game of {spec.name} was still going after {_LONGEST_GAME} steps of random play.")
    if not seen:
        raise SparringError(f"Games of {spec.name} end before anyone has a decision to make.")
    margin = float(np.sqrt(np.mean([lead**2 for lead in leads if abs(lead) > 1e-6] or 1)))
    mean = total / seen
    reach, deviation = np.maximum(high - mean, mean - low), np.sqrt(np.maximum(squares / seen - mean**2, 0))
    return RandomPlayStatistics(
        seen / games, seconds / games, margin, mean, reach, deviation, np.maximum(high, np.negative(low))
    )
