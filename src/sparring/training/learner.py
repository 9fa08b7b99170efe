"""One learner: its network, its matches in progress, and its updates."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.agents.agent import Agent
from sparring.agents.critic import Critic
from sparring.agents.network import Network
from sparring.agents.storage import new_agent
from sparring.games.protocol import Game, Options
from sparring.learning.rewards import event_weights
from sparring.learning.windows import Windows, cut_windows
from sparring.play.pursuit import Repertoire
from sparring.play.rollout import LAST, Actor, Brief, Experience, Outcomes
from sparring.play.table import Player
from sparring.training.averaging import Average
from sparring.training.descent import Descent
from sparring.training.objective import FIGURES, Objective, Samples, Terms
from sparring.training.recipe import Recipe, RolloutSettings
from sparring.training.workers import Workers

_AVERAGED = "average."
_LEAST_ENTROPY_WEIGHT = 1e-4  # A geometric schedule cannot reach 0.


class Update(NamedTuple):
    steps: int
    game_seconds: float
    outcomes: Outcomes
    figures: dict[str, float]


class Role(NamedTuple):
    """What sets one learner apart from another."""

    name: str
    start: Agent
    teacher: Agent | None = None
    bonus: Mapping[str, float] = {}  # Reward weights of its own.
    repertoire: Repertoire | None = None
    opponents: Sequence[Player] = ()  # Any that it will meet from outside its league.


class Learner:
    def __init__(self, role: Role, game: Game, recipe: Recipe, workers: Workers, random: np.random.Generator) -> None:
        self.name, self.agent = role.name, role.start.at_temperature(1)
        self._settings, self._workers, self._random = recipe.learner, workers, random
        self._network = _trainable(role.start, workers)
        parameters, critic = list(self._network.parameters()), None
        if recipe.learner.value_sees_opponent or role.repertoire:
            critic = Critic(self._network, 3 if role.repertoire else 1, recipe.seed).to(workers.device)
            parameters += critic.parameters()
        teacher = _trainable(role.teacher, workers) if role.teacher else None
        self._average = Average(self._network, recipe.learner.averaging) if recipe.learner.averaging else None
        magnet = self._average.network if self._average else None
        self._objective = Objective(self._network, critic, teacher, magnet, recipe, workers.device)
        self._descent = Descent(parameters, workers, max_norm=recipe.learner.max_gradient_norm)
        brief = _brief(role, game, recipe, workers.count)
        self._actors = [Actor(game, self.agent, brief, child) for child in random.spawn(workers.count)]

    def snapshot(self, temperature: float) -> Agent:
        """The agent to keep: with the averaged weights, if there are any."""
        network = self._average.network if self._average else self._network
        return new_agent(network.architecture, network.arrays(), temperature)

    def state(self) -> dict[str, np.ndarray]:
        averaged = self._average.network.arrays() if self._average else {}
        return self._descent.state() | {_AVERAGED + name: array for name, array in averaged.items()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self._descent.restore({key: array for key, array in state.items() if not key.startswith(_AVERAGED)})
        if self._average:
            network = self._average.network
            network.load_state_dict({name: torch.tensor(state[_AVERAGED + name]) for name in network.state_dict()})
        self.agent = new_agent(self._network.architecture, self._network.arrays())

    def improve(self, odds: dict[str, float], player_of: Callable[[str], Player], progress: float) -> Update:
        """Play one rollout and learn from it. `progress`, from 0 to 1, sets the scheduled rates."""

        def roll(actor: Actor) -> tuple[Samples, Outcomes, float]:
            experience, outcomes, game_seconds = actor.roll(self.name, self.agent, odds, player_of)
            return self._objective.samples(experience), outcomes, game_seconds

        rolled, outcomes, game_seconds = zip(*self._workers.map(roll, self._actors), strict=True)
        samples = [part for part in rolled if (part.seen.successor != LAST).any()]
        steps = sum(int((part.seen.successor != LAST).sum()) for part in samples)
        if self._workers.shards == 1 < len(samples):
            samples = [_merged(samples)]
        figures = self._learn(samples, min(progress, 1.0)) if samples else {}
        if self._average:
            self._average.follow(progress)
        self.agent = new_agent(self._network.architecture, self._network.arrays())
        return Update(steps, sum(game_seconds), Outcomes.joined(outcomes), figures)

    def _learn(self, samples: list[Samples], progress: float) -> dict[str, float]:
        settings = self._settings
        usable = [np.flatnonzero(part.seen.successor != LAST) for part in samples]
        advantage = np.concatenate([part.advantage[rows] for part, rows in zip(samples, usable, strict=True)])
        target = np.concatenate([part.target[rows] for part, rows in zip(samples, usable, strict=True)])
        terms = Terms(
            self._entropy_weight(progress),
            _between(settings.kl_weight, settings.final_kl_weight, progress),
            float(advantage.mean()),
            float(advantage.std()) + 1e-6,
        )
        windows = None
        if self._objective.needs_sequences:
            windows = [cut_windows(part.seen.successor, settings.window) for part in samples]
            usable = [np.arange(len(part.lengths)) for part in windows]

        def loss_of(shards: Sequence[np.ndarray], shard: int) -> tuple[Tensor, Tensor]:
            chosen: np.ndarray | Windows = windows[shard].take(shards[shard]) if windows else shards[shard]
            return self._objective.loss(samples[shard], chosen, terms)

        count = min(max(1, round(len(target) / settings.batch)), *map(len, usable))
        rate = _between(settings.learning_rate, settings.final_learning_rate, progress)
        figures = []
        for _ in range(settings.epochs):
            batches = [np.array_split(self._random.permutation(units), count) for units in usable]
            for shards in zip(*batches, strict=True):
                figures.append(self._descent.step(functools.partial(loss_of, shards), len(shards), rate))
        means = dict(zip(FIGURES, torch.stack(figures).mean(0).tolist(), strict=True))
        return means | {"explained_variance": 1 - 2 * means["value_loss"] / (float(target.var(0).sum()) + 1e-8)}

    def _entropy_weight(self, progress: float) -> float:
        ends = self._settings.entropy_weight, self._settings.final_entropy_weight
        if self._settings.entropy_schedule == "linear" or not ends[0]:
            return _between(*ends, progress)
        return float(ends[0] * (max(ends[1], _LEAST_ENTROPY_WEIGHT) / ends[0]) ** progress)


def warm_up(start: Agent, game: Game, recipe: Recipe, workers: Workers) -> None:
    """Run a little of everything, so that a budget in minutes is not spent in the compiler."""
    tiny = recipe.model_copy(update={"rollout": RolloutSettings(matches=1, decisions=16 * workers.count)})
    Learner(Role("", start), game, tiny, workers, np.random.default_rng(0)).improve({"": 1.0}, Player, 0.0)


def _trainable(agent: Agent, workers: Workers) -> Network:
    weights = {name: array.copy() for name, array in agent.weights.items()}
    return Network.holding(agent.architecture, weights, bfloat16=workers.bfloat16).to(workers.device)


def _brief(role: Role, game: Game, recipe: Recipe, actors: int) -> Brief:
    reward, outsiders = recipe.reward, [part for player in role.opponents for _, part in player.components]
    own_players = [player.name for player in outsiders if not player.policy]
    entities = role.start.reads_entities or any(p.policy and p.policy.reads_entities for p in outsiders)
    return Brief(
        places=game.count_for(-(-recipe.rollout.matches // actors), own_players),
        decisions=-(-recipe.rollout.decisions // actors),
        options=Options(own_players, cutoff_seconds=recipe.rollout.cutoff_seconds, entities=entities),
        event_weights=event_weights(
            game.spec, reward.weights, role.bonus, zero_sum=reward.zero_sum, team_spirit=reward.team_spirit
        ),
        payoff_weight=reward.payoff,
        repertoire=role.repertoire,
        other_view=recipe.learner.value_sees_opponent,
    )


def _merged(samples: list[Samples]) -> Samples:
    """For a GPU, which takes a whole batch at once."""
    seen, advantages, targets = zip(*samples, strict=True)
    firsts = np.cumsum([0, *map(len, advantages[:-1])])
    moved = [
        part._replace(successor=np.where(part.successor == LAST, LAST, part.successor + first))
        for part, first in zip(seen, firsts, strict=True)
    ]
    whole = Experience(*map(np.concatenate, zip(*moved, strict=True)))
    return Samples(whole, np.concatenate(advantages), np.concatenate(targets))


def _between(first: float, last: float, progress: float) -> float:
    return first + (last - first) * progress
