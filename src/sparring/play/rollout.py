"""Gather a learner's experience from matches that go on from one rollout to the next."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparring.agents.policy import Choices, Policy
from sparring.games.protocol import Game, Step
from sparring.play.table import Player, Table

LAST = -1
# One draw serves a run of matches, so that the few networks in play at once stay in the processor's cache.
_DRAWS_IN_PLAY = 8


class Experience(NamedTuple):
    """The learner's decisions in order of play, each linked to the next in its seat.

    A row with no successor only lends its value to the row before: it is the seat's latest decision, in a match that is
    still going or was cut off, or it marks a finished match and has the value 0.
    """

    observation: np.ndarray
    mask: np.ndarray
    action: np.ndarray
    log_probability: np.ndarray
    value: np.ndarray
    seconds: np.ndarray  # Game time at the decision.
    tally: np.ndarray  # [rows, 2, events]: counts so far, the learner's side first.
    successor: np.ndarray  # A later row, or LAST.


class Outcome(NamedTuple):
    opponent: str
    score: float
    cut_off: bool


class Rollout(NamedTuple):
    experience: Experience  # Valid until the actor's next rollout.
    outcomes: list[Outcome]
    game_seconds: float


class _Latest:
    """Stands in the learner's seats and acts with whichever weights are newest."""

    policy: Policy

    def act(self, observation: np.ndarray, mask: np.ndarray, rows: np.ndarray, luck: np.ndarray, out: Choices) -> None:
        self.policy.act(observation, mask, rows, luck, out)


class Actor:
    def __init__(
        self, game: Game, places: int, decisions: int, cutoff_seconds: float | None, random: np.random.Generator
    ) -> None:
        self._table = Table(game.matches(places, cutoff_seconds=cutoff_seconds), places, random)
        self._decisions, self._random = decisions, random
        self._latest = _Latest()
        self._opponents = [""] * places
        self._vacant = list(range(places))
        self._lineup: list[str] = []
        self._learning = np.zeros((places, 2), bool)
        self._open = np.full((places, 2), LAST)  # Each seat's latest row.
        self._clock = np.zeros(places, np.float32)
        # Beyond the quota: the rows carried over, and one last step's decisions and endings, for both seats.
        rows, spec = decisions + 6 * places, game.spec
        self._rows = 0
        self._buffer = Experience(
            np.zeros((rows, spec.observation_size), np.int8),
            np.zeros((rows, spec.actions), bool),
            *Choices.empty(rows),
            np.zeros(rows, np.float32),
            np.zeros((rows, 2, len(spec.events)), np.float32),
            np.zeros(rows, np.int64),
        )

    def roll(self, learner: Player, odds: dict[str, float], policy_of: Callable[[str], Policy]) -> Rollout:
        """Play until the quota of decisions is met. New matches draw their opponents by name, with the given odds.

        Against itself the learner learns from both seats. Any other opponent keeps its weights for the whole match.
        """
        assert learner.policy is not None
        self._latest.policy = learner.policy
        own = Player(learner.name, self._latest)
        names, chances = list(odds), list(odds.values())
        self._carry_over()
        quota = self._rows + self._decisions
        outcomes: list[Outcome] = []
        game_seconds = 0.0
        # Matches can end with no decision at all, so endings count towards a limit too.
        while self._rows < quota and len(outcomes) < self._decisions:
            for place in self._vacant:
                if not self._lineup:
                    drawn = names[self._random.choice(len(names), p=chances)]
                    self._lineup = [drawn] * -(-len(self._opponents) // _DRAWS_IN_PLAY)
                name = self._lineup.pop()
                self._start(place, own, own if name == own.name else Player(name, policy_of(name)))
            step, choices = self._table.step()
            self._store_decisions(step, choices)
            self._vacant = step.ended.tolist()
            if self._vacant:
                outcomes += self._close(step)
            game_seconds += float((step.seconds - self._clock).sum())
            self._clock[:] = step.seconds
        return Rollout(Experience(*(column[: self._rows] for column in self._buffer)), outcomes, game_seconds)

    def _start(self, place: int, own: Player, opponent: Player) -> None:
        seed, seat = divmod(int(self._random.integers(1 << 62)), 2)
        players = (opponent, own) if seat else (own, opponent)
        self._table.seat(place, seed, players)
        self._learning[place] = [player is own for player in players]
        self._opponents[place], self._clock[place] = opponent.name, 0

    def _carry_over(self) -> None:
        """Start the buffer with the decisions that still await their successors."""
        waiting = self._open != LAST
        rows = self._open[waiting]
        for column in self._buffer:
            column[: len(rows)] = column[rows]
        self._open[waiting] = np.arange(len(rows))
        self._rows = len(rows)

    def _append(self, step: Step, places: np.ndarray, seats: np.ndarray) -> slice:
        buffer, new = self._buffer, slice(self._rows, self._rows + len(places))
        rows, previous = np.arange(new.start, new.stop), self._open[places, seats]
        linked = previous != LAST
        buffer.successor[previous[linked]] = rows[linked]
        buffer.successor[new] = LAST
        buffer.seconds[new] = step.seconds[places]
        buffer.tally[new] = step.tally[places[:, None], seats[:, None] ^ (0, 1)]
        self._open[places, seats] = rows
        self._rows = new.stop
        return new

    def _store_decisions(self, step: Step, choices: Choices) -> None:
        own = np.flatnonzero(self._learning[step.match, step.seat])
        new = self._append(step, step.match[own], step.seat[own])
        for source, column in zip((step.observation, step.mask, *choices), self._buffer, strict=False):
            source.take(own, axis=0, out=column[new], mode="clip")  # The default mode would copy twice.

    def _close(self, step: Step) -> list[Outcome]:
        finished = step.ended[~step.cut_off[step.ended]]
        which, seats = np.nonzero(self._open[finished] != LAST)
        self._buffer.value[self._append(step, finished[which], seats)] = 0
        self._open[step.ended] = LAST
        scores = np.where(self._learning[step.ended, 0], step.payoff[step.ended], 1 - step.payoff[step.ended])
        return [
            Outcome(self._opponents[place], score, bool(step.cut_off[place]))
            for place, score in zip(step.ended.tolist(), scores.tolist(), strict=True)
        ]
