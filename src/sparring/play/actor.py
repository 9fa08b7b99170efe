"""Gather a learner's experience from matches that go on from one rollout to the next."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.policy import Caller, Choices
from sparring.core.protocol import Game, Step
from sparring.measure.scores import Tally
from sparring.play.experience import LAST, Experience, ExperienceBuffer
from sparring.play.match_batch import MatchBatch, counts_by_side
from sparring.play.player import Player, options_for
from sparring.play.reward_shaping import RewardShaper
from sparring.play.settings import PlaySettings
from sparring.play.strategy_conditioning import StrategyConditioning, StrategyPool

# In place of the opponent, for a game in which the learner had to follow a z. That says little of who is stronger.
UNDER_A_STRATEGY = "(under a strategy)"
# Each opponent that is drawn plays several matches, so that the few networks in play stay in the processor's cache.
_DRAWS_IN_PLAY = 8
# A call to torch costs as much as a hundred decisions, so there an opponent plays this many, or a third of them all.
_MATCHES_IN_TORCH = 85


class LearnerSpec(NamedTuple):
    """What sets one learner apart from the others of its run."""

    name: str
    start: Agent
    teacher: Agent | None = None
    bonus: Mapping[str, float] = {}  # Reward weights of its own.
    strategy_pool: StrategyPool | None = None
    opponents: Sequence[Player] = ()  # Any that it will meet from outside its league.
    is_coached: bool = False


class RolloutPlan(NamedTuple):
    """What may change from one rollout to the next."""

    agent: Agent
    odds: dict[str, float]  # Of meeting each opponent, by name.
    player_of: Callable[[str], Player]
    team_spirit: float = 1.0
    version: int = 0  # The gradient steps that the agent's weights have taken.


class Acted(NamedTuple):
    """The learner's part of one step."""

    rows: np.ndarray  # Among the step's decisions.
    choices: Choices  # Of all of them.
    condition: np.ndarray
    memory: np.ndarray  # Before it acted.
    features: np.ndarray | None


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


class Actor:
    """Against itself the learner learns from both sides. Any other opponent keeps its weights for the whole match."""

    def __init__(
        self,
        game: Game,
        learner: LearnerSpec,
        settings: PlaySettings,
        random: np.random.Generator,
        *,
        workers: int = 1,
        other_view: bool = False,
        taught_share: float = 1.0,
    ) -> None:
        """It is one of `workers` that share the rollout. A teacher with a memory follows `taught_share` of matches."""
        spec, agent, shape = game.spec, learner.start, learner.start.architecture
        outsiders = [part for player in learner.opponents for _, part in player.components]
        options = options_for([Player("", agent), *outsiders])._replace(cutoff_seconds=settings.rollout.cutoff_seconds)
        places = game.count_for(-(-settings.rollout.matches // workers), options.players)
        self._spec, self._random, self._sides = spec, random, np.array(spec.sides)
        self._decisions, self._vacant = -(-settings.rollout.decisions // workers), np.arange(places)
        self._batch = MatchBatch(spec, game.matches(places, options), places, random)
        self._caller = Caller(agent.memory_size)
        self._own = Player(learner.name, self._caller, limits=spec.limits)
        pool, coach = learner.strategy_pool, shape.coach if learner.is_coached else None
        self._conditioning = StrategyConditioning(pool, settings.strategy, spec, places, random) if pool else None
        self._shaper = RewardShaper(spec, settings, learner.bonus, coach, places, random)
        self._drawn, self._matches_left = Player(""), 0  # The latest opponent, and how many more matches it gets.
        least = min(places / 3, _MATCHES_IN_TORCH) if shape.encoders or shape.action else 0
        self._matches_each = math.ceil(max(places / _DRAWS_IN_PLAY, least))
        self._opponents, self._own_side = np.full(places, "", object), np.zeros(places, int)
        self._clock, self._is_taught = (
            np.zeros(places, np.float32),
            np.diff(np.ceil(np.arange(places + 1) * taught_share)) > 0,
        )
        self._views = np.zeros((places, 2, spec.observation_size * other_view), spec.observation_type)

        def column(*width: int, kind: Any = np.float32) -> np.ndarray:
            """It has room beyond the quota, for the rows carried over and one last step's decisions and endings."""
            return np.zeros((self._decisions + 3 * places * spec.seats, *width), kind)

        columns = Experience(
            observation=column(spec.width(options.entities), kind=spec.observation_type),
            mask=column(spec.actions, kind=bool),
            action=column(len(spec.heads), kind=np.int64),
            log_probability=column(len(spec.heads)),
            value=column(),
            win=column(),
            version=column(kind=np.int64),
            seconds=column(),
            reward=column(3 if pool else 1),
            successor=column(kind=np.int64),
            final=column(kind=bool),
            is_taught=column(kind=bool),
            condition=column(shape.condition_size if coach else shape.strategy_size if pool else 0),
            memory=column(agent.memory_size),
            features=column(shape.hidden[-1] if (other_view or pool) and agent.gives_features else 0),
            other_view=column(self._views.shape[2], kind=spec.observation_type),
            teacher_memory=column(learner.teacher.memory_size if learner.teacher else 0),
        )
        self._buffer = ExperienceBuffer(columns, places, spec.seats)

    def begin(self, plan: RolloutPlan) -> None:
        self._buffer.carry_over()
        self._plan, self._quota, self._endings, self._game_seconds = plan, self._buffer.rows + self._decisions, 0, 0.0
        counts = np.zeros((0, 2, len(self._spec.events)))
        self._outcomes = [Outcomes(np.zeros(0, object), np.zeros(0), np.zeros(0, bool), counts)]

    @property
    def is_full(self) -> bool:
        """Matches can end with no decision at all, so endings count towards the quota too."""
        return self._buffer.rows >= self._quota or self._endings >= self._decisions

    def observe(self) -> Step:
        """Start matches in the empty places, and play on to the next decisions."""
        while len(self._vacant):
            self._start_matches()
        return self._batch.observe()

    def act(self, step: Step) -> Acted:
        """The opponents act, and then the learner's newest weights."""
        (turn, choices), rows, agent = self._batch.act(step), self._batch.rows_of(self._caller, step), self._plan.agent
        places, seats = step.match[rows], step.seat[rows]
        strategy = self._conditioning.condition(step, places, seats) if self._conditioning else None
        multipliers = self._shaper.multipliers(places, seats) if self._shaper.coach else None
        condition = agent.architecture.condition(len(rows), strategy, multipliers)
        memory = turn.memory[places, seats, : agent.memory_size]
        return Acted(
            rows, choices, condition, memory, agent.act_on(turn, rows, condition, choices) if len(rows) else None
        )

    def reward(self, step: Step) -> None:
        self._shaper.count(step, self._plan.team_spirit)

    def record(self, step: Step, acted: Acted) -> None:
        """Add the learner's decisions to the experience, and close the matches that have ended."""
        if self._views.size:
            self._views[step.match, self._sides[step.seat]] = step.observation[:, : self._spec.observation_size]
        if len(rows := acted.rows):
            places, seats, columns = step.match[rows], step.seat[rows], self._buffer.columns
            values = {"condition": acted.condition, "memory": acted.memory, "version": self._plan.version}
            values |= {"features": acted.features} if columns.features.shape[1] else {}
            values |= {"other_view": self._views[places, 1 - self._sides[seats]]} if self._views.size else {}
            new = self._append(step, places, seats, final=False, **values)
            for name, source in (
                {"observation": step.observation, "mask": step.mask} | acted.choices._asdict()
            ).items():
                source.take(rows, axis=0, out=getattr(columns, name)[new], mode="clip")  # The default would copy twice.
        if len(step.ended):
            self._outcomes.append(self._close(step))
        self._vacant, self._endings = step.ended.copy(), self._endings + len(step.ended)
        self._game_seconds += float((step.seconds - self._clock).sum())
        self._clock[:] = step.seconds

    def finish(self) -> Rollout:
        return Rollout(self._buffer.experience, Outcomes.joined(self._outcomes), self._game_seconds)

    def _start_matches(self) -> None:
        """In as many of the empty places as one opponent gets."""
        own, odds, name = self._own, self._plan.odds, self._drawn.name
        if not self._matches_left:
            name = list(odds)[self._random.choice(len(odds), p=list(odds.values()))]
            self._matches_left = self._matches_each if len(odds) > 1 else len(self._vacant)
        if name in odds:  # A draw can outlast its rollout, and only this rollout's players can be looked up.
            self._drawn = own if name == own.name else self._plan.player_of(name)._replace(name=name)
        places, self._vacant = self._vacant[: self._matches_left], self._vacant[self._matches_left :]
        self._matches_left -= len(places)
        opponent = own if name == own.name else self._drawn.drawn(1, self._random)[0]
        seeds, sides = np.divmod(self._random.integers(1 << 62, size=len(places)), 2)
        for side, players in enumerate([(own, opponent), (opponent, own)]):
            if (chosen := sides == side).any():
                self._batch.start(places[chosen], seeds[chosen], players)
        self._opponents[places], self._own_side[places] = name, sides
        self._clock[places] = self._views[places] = 0
        self._shaper.begin(places)
        if self._conditioning:
            self._conditioning.begin(places)

    def _append(self, step: Step, places: np.ndarray, seats: np.ndarray, **values: Any) -> slice:
        reward = self._shaper.so_far[places, seats, None]
        if self._conditioning:
            reward = np.hstack([reward, self._conditioning.reward_so_far(step, places, seats)])
        values |= {"seconds": step.seconds[places], "is_taught": self._is_taught[places], "teacher_memory": 0}
        return self._buffer.append(places, seats, reward=reward, **values)

    def _close(self, step: Step) -> Outcomes:
        finished = step.ended[~step.cut_off[step.ended]]
        which, seats = np.nonzero(self._buffer.latest[finished] != LAST)
        own_payoff = abs(self._sides[seats] - step.payoff[finished[which]])
        self._append(step, finished[which], seats, final=True, value=0, win=own_payoff)
        self._buffer.latest[step.ended] = LAST
        is_second, payoff = self._own_side[step.ended] == 1, step.payoff[step.ended]
        counts, opponents = counts_by_side(self._spec, step), self._opponents[step.ended]
        counts[is_second] = counts[is_second, ::-1]
        if self._conditioning:
            own_seats = self._sides == self._own_side[step.ended, None]
            opponents[(self._conditioning.has_strategy(step.ended) & own_seats).any(1)] = UNDER_A_STRATEGY
        return Outcomes(opponents, np.where(is_second, 1 - payoff, payoff), step.cut_off[step.ended], counts)
