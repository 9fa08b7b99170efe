"""Play a PettingZoo game at random, to learn what it does not declare and to refuse it if it cannot be trained."""

import logging
import time
from typing import NamedTuple

import numpy as np

from sparring.core.episodes import EpisodeMatches
from sparring.core.errors import SparringError
from sparring.core.protocol import GameSpec, Kind, Options
from sparring.core.random_play import random_actions, random_steps
from sparring.games.pettingzoo.description import EnvDescription

REPORTED_PAYOFF = "payoff"
_GAMES, _DECISIONS, _SECONDS = 200, 3000, 3.0  # The probe ends at the first of these, once it has two whole games.
_LONGEST_GAME = 20_000
_TRIALS, _TRIAL_STEPS = 4, 30
_log = logging.getLogger(__name__)


class Findings(NamedTuple):
    kind: Kind
    payoff: str | None  # The key of `info` that reports it.
    payoff_range: float
    reward_range: float
    seconds_per_decision: float


def probe(description: EnvDescription) -> Findings:
    spec, settings = description.spec, description.seat_mapping.settings
    episode, random = description.new_episode(), np.random.default_rng(0)
    matches = EpisodeMatches(spec, 1, Options(), lambda: episode)
    key = settings.payoff or REPORTED_PAYOFF
    leads, reported = [], []
    keys: set[str] = set()
    totals = set()
    decisions, shared, discrete, began = 0, True, True, time.perf_counter()
    for step in random_steps(spec, matches, 1, random):
        decisions += len(step.match)
        discrete &= bool((step.observation == step.observation.round()).all())
        keys.update(*episode.infos.values())
        shared &= len(set(episode.rewards)) == 1
        if episode.steps > _LONGEST_GAME and settings.max_steps is None:
            raise SparringError(
                f"a game of random play was still going after {_LONGEST_GAME} steps. Set game.max_steps"
            )
        if len(step.ended):
            leads.append(episode.lead(None) or 0.0)
            totals.add(round(episode.rewards[0], 6))
            reported.append(episode.lead(key))
            seconds = time.perf_counter() - began
            if len(leads) >= _GAMES or (len(leads) > 1 and (decisions >= _DECISIONS or seconds > _SECONDS)):
                break
    reports = any(lead is not None for lead in reported) or settings.payoff is not None
    if not decisions:
        raise SparringError("its games end before anyone has acted")
    if settings.payoff is not None and settings.payoff not in keys and settings.max_steps is None:
        raise SparringError(f"game.payoff is {key!r}, but its info has only {sorted(map(str, keys))}")
    # A cost for time that everyone pays, in a game that random play never wins, is no sign of cooperation.
    if shared and len(totals) > 1 and not reports:
        raise SparringError("all its players get the same rewards, so it is cooperative and has no opposing sides")
    if settings.payoff_range is None and (unseen := sorted(set(settings.events) - keys)):
        _log.warning(
            "game.events has %s, which no info had in random play. They had: %s.", unseen, sorted(map(str, keys))
        )
    if description.acts_at_once:
        kind: Kind = "hidden_information" if discrete and spec.seats == 2 else "real_time"
    elif spec.seats > 2:
        kind = "hidden_information"
    else:
        kind = "perfect_information" if _is_in_the_open(spec, matches, random) else "hidden_information"
    payoffs = [lead or 0.0 for lead in reported] if reports else leads
    return Findings(kind, key if reports else None, _range(payoffs), _range(leads), seconds / decisions)


def _range(leads: list[float]) -> float:
    """The margin of a win if all wins are alike. Otherwise skill may widen the margins, so there is room to spare."""
    margins = set(np.abs(leads).round(9).tolist()) - {0.0}
    return float(max(margins) * (1 if len(margins) == 1 else 2)) if margins else 1.0


def _is_in_the_open(spec: GameSpec, matches: EpisodeMatches, random: np.random.Generator) -> bool:
    """Whether nothing is left to chance, and each move shows in what the next player sees."""

    def views(seed: int, actions: list[np.ndarray], length: int) -> list[bytes]:
        matches.start(0, seed, (None, None))
        step = matches.step(np.zeros((matches.pending, len(spec.heads)), int))
        seen: list[bytes] = []
        while len(step.match) and len(seen) < length:
            seen.append(step.observation.tobytes() + step.mask.tobytes())
            if len(actions) < len(seen):
                actions.append(random_actions(spec, step.mask, random))
            elif not spec.layout.allows(step.mask[:1], actions[len(seen) - 1].reshape(1, -1))[0]:
                break
            step = matches.step(actions[len(seen) - 1])
        return seen

    for trial in range(_TRIALS):
        actions: list[np.ndarray] = []
        if views(trial, actions, _TRIAL_STEPS) != views(trial + _TRIALS, actions, _TRIAL_STEPS):
            return False
    openings: list[list[np.ndarray]] = [[] for _ in range(4 * _TRIALS)]
    replies = {tuple(views(0, opening, 2)) for opening in openings}
    return len(replies) > 1 or len({opening[0].tobytes() for opening in openings}) == 1
