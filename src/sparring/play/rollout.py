"""Gather a learner's experience from matches that go on from one rollout to the next."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.policy import Choices, Policy, Turn
from sparring.core.protocol import Game, Options, Step
from sparring.measure.tally import Tally
from sparring.play.ledger import Ledger, Pay
from sparring.play.pursuit import Pursuit, Repertoire
from sparring.play.table import Player, Table, counts_by_side

LAST = -1
# In place of the opponent, for a game in which the learner had to follow a z. That says little of who is stronger.
UNDER_A_STRATEGY = "(under a strategy)"
# One draw serves a run of matches, so that the few networks in play at once stay in the processor's cache.
_DRAWS_IN_PLAY = 8
# A call to torch costs as much as a hundred decisions, so there the runs are this long, or a third of the matches.
_RUN_IN_TORCH = 85


Column = Any  # An array as it is gathered, and a tensor once a learner has it.


class Experience(NamedTuple):
    """The learner's decisions in order of play, each linked to the next in its seat.

    A row with no successor only lends its value to the row before: it is the seat's latest decision, in a match that is
    still going or was cut off, or it is `final`, and marks a finished match. The last five may have no columns.
    """

    observation: Column
    mask: Column
    action: Column
    log_probability: Column
    value: Column
    win: Column  # The expected payoff, or in a final row the payoff.
    version: Column  # The gradient steps that the acting weights had taken.
    seconds: Column  # Game time at the decision.
    reward: Column  # [rows, streams], so far: the game's, then any for the strategy's order and set.
    successor: Column  # A later row, or LAST.
    final: Column
    is_taught: Column  # Whether the match is among those that a teacher with a memory follows.
    condition: Column
    memory: Column  # Before the decision.
    features: Column  # What the heads read.
    other_view: Column  # The latest observation that the other side acted on.
    teacher_memory: Column  # The learner fills this in, and it goes along with each row that is carried over.


class Outcomes(NamedTuple):
    """The games that ended, from the learner's side."""

    opponent: np.ndarray  # Names.
    score: np.ndarray
    cut_off: np.ndarray
    counts: np.ndarray  # [games, 2, events]

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def by_opponent(self) -> dict[str, Tally]:
        met = {name: self.opponent == name for name in dict.fromkeys(self.opponent.tolist())}
        return {
            name: Tally.of(self.score[own], int(self.cut_off[own].sum()), self.counts[own]) for name, own in met.items()
        }


class Rollout(NamedTuple):
    experience: Experience  # Valid until the actor's next rollout.
    outcomes: Outcomes
    game_seconds: float


class Brief(NamedTuple):
    """What an actor gathers, and how it is paid."""

    places: int
    decisions: int
    options: Options
    pay: Pay
    repertoire: Repertoire | None = None
    other_view: bool = False
    teacher_memory: int = 0
    taught_share: float = 1.0


class Lineup(NamedTuple):
    """What may change from one rollout to the next."""

    name: str
    agent: Agent
    odds: dict[str, float]  # Of meeting each opponent, by name.
    player_of: Callable[[str], Player]
    team_spirit: float = 1.0
    version: int = 0


class _Latest(Policy):
    """Stands in the learner's seats, acts with whichever weights are newest, and notes what they were given."""

    def __init__(self, agent: Agent, pursuit: Pursuit | None, coached: Ledger | None) -> None:
        self.agent, self._pursuit, self._coached = agent, pursuit, coached
        self.memory_size = agent.memory_size
        self.acted: tuple[Column, ...] | None = None  # Rows, conditions, memories and features.

    def act(self, turn: Turn, rows: np.ndarray, out: Choices) -> None:
        places, seats = turn.step.match[rows], turn.step.seat[rows]
        strategy = self._pursuit.condition(turn.step, places, seats) if self._pursuit else None
        multipliers = self._coached.multipliers(places, seats) if self._coached else None
        condition = self.agent.architecture.condition(len(rows), strategy, multipliers)
        memory = turn.memory[places, seats, : self.memory_size]
        self.acted = rows, condition, memory, self.agent.act_on(turn, rows, condition, out)


class Actor:
    def __init__(self, game: Game, agent: Agent, brief: Brief, random: np.random.Generator) -> None:
        spec, places = game.spec, brief.places
        self._spec, self._brief, self._random, self._sides = spec, brief, random, np.array(spec.sides)
        self._table = Table(spec, game.matches(places, brief.options), places, random)
        self._pursuit = Pursuit(brief.repertoire, spec, places, random) if brief.repertoire else None
        self._ledger = Ledger(spec, brief.pay, places, random)
        self._latest = _Latest(agent, self._pursuit, self._ledger if brief.pay.coach else None)
        shape = agent.architecture
        asked = shape.condition_size if brief.pay.coach else shape.strategy_size if self._pursuit else 0
        self._vacant = np.arange(places)
        self._drawn, self._to_serve = Player(""), 0  # The latest draw, and how many more matches it serves.
        least = min(places / 3, _RUN_IN_TORCH) if shape.encoders or shape.action else 0
        self._run = math.ceil(max(places / _DRAWS_IN_PLAY, least))
        self._opponents, self._own_side = np.full(places, "", object), np.zeros(places, int)
        self._open = np.full((places, spec.seats), LAST)  # Each seat's latest row.
        self._clock = np.zeros(places, np.float32)
        self._is_taught = np.diff(np.ceil(np.arange(places + 1) * brief.taught_share)) > 0
        self._views = np.zeros((places, 2, spec.observation_size * brief.other_view), spec.observation_type)
        # Beyond the quota: the rows carried over, and one last step's decisions and endings.
        rows = brief.decisions + 3 * places * spec.seats
        self._rows, has_critic = 0, bool(brief.other_view or brief.repertoire)
        self._buffer = Experience(
            np.zeros((rows, spec.width(brief.options.entities)), spec.observation_type),
            np.zeros((rows, spec.actions), bool),
            *Choices.empty(rows, len(spec.heads)),
            np.zeros(rows, np.int64),
            np.zeros(rows, np.float32),
            np.zeros((rows, 3 if self._pursuit else 1), np.float32),
            np.zeros(rows, np.int64),
            np.zeros(rows, bool),
            np.zeros(rows, bool),
            np.zeros((rows, asked), np.float32),
            np.zeros((rows, agent.memory_size), np.float32),
            np.zeros((rows, shape.hidden[-1] * (has_critic and agent.gives_features)), np.float32),
            np.zeros((rows, self._views.shape[2]), spec.observation_type),
            np.zeros((rows, brief.teacher_memory), np.float32),
        )

    def roll(self, lineup: Lineup) -> Rollout:
        """Play until the quota of rows is met.

        Against itself the learner learns from both sides. Any other opponent keeps its weights for the whole match.
        """
        self._latest.agent = lineup.agent
        own = Player(lineup.name, self._latest, limits=self._spec.limits)
        self._carry_over()
        quota, events = self._rows + self._brief.decisions, len(self._spec.events)
        outcomes = [Outcomes(np.zeros(0, object), np.zeros(0), np.zeros(0, bool), np.zeros((0, 2, events)))]
        endings, game_seconds = 0, 0.0
        # Matches can end with no decision at all, so endings count towards a limit too.
        while self._rows < quota and endings < self._brief.decisions:
            self._fill_vacancies(own, lineup.odds, lineup.player_of)
            self._latest.acted = None
            step, choices = self._table.step()
            self._ledger.count(step, lineup.team_spirit)
            self._store_decisions(step, choices, lineup.version)
            self._vacant = step.ended.copy()
            if len(step.ended):
                outcomes.append(self._close(step))
                endings += len(step.ended)
            game_seconds += float((step.seconds - self._clock).sum())
            self._clock[:] = step.seconds
        experience = Experience(*(column[: self._rows] for column in self._buffer))
        return Rollout(experience, Outcomes.joined(outcomes), game_seconds)

    def _fill_vacancies(self, own: Player, odds: dict[str, float], player_of: Callable[[str], Player]) -> None:
        vacant = self._vacant
        while len(vacant):
            name = self._drawn.name
            if not self._to_serve:
                name = list(odds)[self._random.choice(len(odds), p=list(odds.values()))]
                self._to_serve = self._run if len(odds) > 1 else len(vacant)
            if name in odds:  # A draw can outlast its rollout, and only this rollout's players can be looked up.
                self._drawn = own if name == own.name else player_of(name)._replace(name=name)
            places, vacant = vacant[: self._to_serve], vacant[self._to_serve :]
            self._to_serve -= len(places)
            opponent = own if name == own.name else self._drawn.drawn(1, self._random)[0]
            seeds, sides = np.divmod(self._random.integers(1 << 62, size=len(places)), 2)
            for side, players in enumerate([(own, opponent), (opponent, own)]):
                if (chosen := sides == side).any():
                    self._table.seat(places[chosen], seeds[chosen], players)
            self._opponents[places], self._own_side[places] = name, sides
            self._clock[places] = self._views[places] = 0
            self._ledger.begin(places)
            if self._pursuit:
                self._pursuit.begin(places)

    def _carry_over(self) -> None:
        """Start the buffer with the decisions that still await their successors."""
        waiting = self._open != LAST
        rows = self._open[waiting]
        for column in self._buffer:
            column[: len(rows)] = column[rows]
        self._open[waiting] = np.arange(len(rows))
        self._rows = len(rows)

    def _append(self, step: Step, places: np.ndarray, seats: np.ndarray, *, final: bool) -> slice:
        buffer, new = self._buffer, slice(self._rows, self._rows + len(places))
        rows, previous = np.arange(new.start, new.stop), self._open[places, seats]
        linked = previous != LAST
        buffer.successor[previous[linked]] = rows[linked]
        buffer.successor[new], buffer.final[new], buffer.seconds[new] = LAST, final, step.seconds[places]
        buffer.reward[new, 0] = self._ledger.so_far[places, seats]
        if self._pursuit:
            buffer.reward[new, 1:] = self._pursuit.reward_so_far(step, places, seats)
        buffer.teacher_memory[new], buffer.is_taught[new], self._open[places, seats] = 0, self._is_taught[places], rows
        self._rows = new.stop
        return new

    def _store_decisions(self, step: Step, choices: Choices, version: int) -> None:
        buffer = self._buffer
        if self._brief.other_view:
            self._views[step.match, self._sides[step.seat]] = step.observation[:, : self._spec.observation_size]
        if self._latest.acted is None:
            return
        own, condition, memory, features = self._latest.acted
        places, seats = step.match[own], step.seat[own]
        new = self._append(step, places, seats, final=False)
        for source, column in zip((step.observation, step.mask, *choices), buffer, strict=False):
            source.take(own, axis=0, out=column[new], mode="clip")  # The default mode would copy twice.
        buffer.condition[new], buffer.memory[new], buffer.version[new] = condition, memory, version
        if buffer.features.shape[1]:
            buffer.features[new] = features
        if self._brief.other_view:
            buffer.other_view[new] = self._views[places, 1 - self._sides[seats]]

    def _close(self, step: Step) -> Outcomes:
        finished = step.ended[~step.cut_off[step.ended]]
        which, seats = np.nonzero(self._open[finished] != LAST)
        new = self._append(step, finished[which], seats, final=True)
        self._buffer.value[new], self._buffer.win[new] = 0, abs(self._sides[seats] - step.payoff[finished[which]])
        self._open[step.ended] = LAST
        second, payoff, counts = (
            self._own_side[step.ended] == 1,
            step.payoff[step.ended],
            counts_by_side(self._spec, step),
        )
        counts[second] = counts[second, ::-1]
        opponents = self._opponents[step.ended]
        if self._pursuit:
            own_seats = self._sides == self._own_side[step.ended, None]
            opponents[(self._pursuit.has_strategy(step.ended) & own_seats).any(1)] = UNDER_A_STRATEGY
        return Outcomes(opponents, np.where(second, 1 - payoff, payoff), step.cut_off[step.ended], counts)
