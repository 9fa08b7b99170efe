"""One learner: its network, its matches in progress, and its updates."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.agents.agent import Agent
from sparring.agents.architecture import Architecture
from sparring.agents.critic import Critic
from sparring.agents.network import Network
from sparring.agents.storage import new_agent
from sparring.games.protocol import Game, Options
from sparring.learning.windows import Windows, cut_windows
from sparring.play.ledger import Pay
from sparring.play.pursuit import Repertoire
from sparring.play.rollout import LAST, Actor, Brief, Experience, Lineup, Outcomes
from sparring.play.table import Player
from sparring.training.averaging import Average
from sparring.training.blueprint import trainable
from sparring.training.descent import Descent
from sparring.training.objective import FIGURES, Objective, Samples, Terms
from sparring.training.recipe import Recipe, RolloutSettings
from sparring.training.schedules import Scheduled
from sparring.training.surgery import Graft
from sparring.training.workers import Workers

_AVERAGED = "average."
_LEAST_VARIANCE = 0.02  # Before any reward is found, there is nothing to standardise.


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
    is_coached: bool = False


class Learner:
    def __init__(self, role: Role, game: Game, recipe: Recipe, workers: Workers, random: np.random.Generator) -> None:
        self.name, self.agent = role.name, role.start.at_temperature(1)
        self._recipe, self._workers, self._random = recipe, workers, random
        self._network = _trainable(role.start, workers)
        parameters, critic = list(self._network.parameters()), None
        if (recipe.learner.value_sees_opponent or role.repertoire) and not role.start.architecture.chess:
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
            for name, tensor in zip(network.arrays(), network.state_dict().values(), strict=True):
                tensor.copy_(torch.tensor(state[_AVERAGED + name]))
        self.agent = new_agent(self._network.architecture, self._network.arrays())

    def improve(self, odds: dict[str, float], player_of: Callable[[str], Player], progress: float) -> Update:
        """Play one rollout and learn from it. `progress`, from 0 to 1, sets the scheduled rates."""
        now = Scheduled.at(self._recipe, progress)
        lineup = Lineup(self.name, self.agent, odds, player_of, now.team_spirit, self._descent.steps)

        def roll(actor: Actor) -> tuple[Samples, Outcomes, float]:
            experience, outcomes, game_seconds = actor.roll(lineup)
            return self._objective.samples(experience, now.horizon_seconds), outcomes, game_seconds

        rolled, outcomes, game_seconds = zip(*self._workers.map(roll, self._actors), strict=True)
        samples = [part for part in rolled if (part.seen.successor != LAST).any()]
        steps = sum(int((part.seen.successor != LAST).sum()) for part in samples)
        if self._workers.shards == 1 < len(samples):
            samples = [_merged(samples)]
        figures = self._learn(samples, now) if samples else {}
        figures |= {name: value for name, value in now._asdict().items() if value is not None}
        if self._average:
            self._average.follow(progress)
        self.agent = new_agent(self._network.architecture, self._network.arrays())
        return Update(steps, sum(game_seconds), Outcomes.joined(outcomes), figures)

    def _learn(self, samples: list[Samples], now: Scheduled) -> dict[str, float]:
        settings = self._recipe.learner
        usable = [np.flatnonzero(part.seen.successor != LAST) for part in samples]
        advantage = np.concatenate([part.advantage[rows] for part, rows in zip(samples, usable, strict=True)])
        target = np.concatenate([part.target[rows] for part, rows in zip(samples, usable, strict=True)])
        variance = float(target.var(0).sum())
        terms = Terms(
            now.entropy_weight,
            now.kl_weight,
            float(advantage.mean()),
            float(advantage.std()) + 1e-6,
            settings.value_weight / (max(variance, _LEAST_VARIANCE) if settings.standardise_values else 1),
            now.horizon_seconds,
        )
        windows = None
        if self._objective.needs_sequences:
            windows = [cut_windows(part.seen.successor, settings.window) for part in samples]
            usable = [np.arange(len(part.lengths)) for part in windows]

        ages: list[tuple[int, int]] = []  # The rows in each shard, and the sum of their staleness.

        def loss_of(shards: Sequence[np.ndarray], shard: int) -> tuple[Tensor, Tensor]:
            chosen: np.ndarray | Windows = windows[shard].take(shards[shard]) if windows else shards[shard]
            used = chosen.rows[chosen.successor >= 0] if isinstance(chosen, Windows) else chosen
            ages.append((len(used), int((self._descent.steps - samples[shard].seen.version[used]).sum())))
            return self._objective.loss(samples[shard], chosen, terms)

        count = min(max(1, round(len(target) / settings.batch)), *map(len, usable))
        figures = []
        for _ in range(settings.epochs):
            batches = [np.array_split(self._random.permutation(units), count) for units in usable]
            for shards in zip(*batches, strict=True):
                figures.append(self._descent.step(functools.partial(loss_of, shards), len(shards), now.learning_rate))
        means = dict(zip(FIGURES, torch.stack(figures).mean(0).tolist(), strict=True))
        consumed, staleness = map(sum, zip(*ages, strict=True))
        return means | {
            "explained_variance": 1 - 2 * means["value_loss"] / (variance + 1e-8),
            "staleness": staleness / consumed,
            "sample_reuse": consumed / len(target),
        }


def warm_up(start: Agent, game: Game, recipe: Recipe, workers: Workers) -> None:
    """Run a little of everything, so that a budget in minutes is not spent in the compiler."""
    tiny = recipe.model_copy(update={"rollout": RolloutSettings(matches=1, decisions=16 * workers.count)})
    Learner(Role("", start), game, tiny, workers, np.random.default_rng(0)).improve({"": 1.0}, Player, 0.0)


def grafted_state(state: dict[str, np.ndarray], shape: Architecture, graft: Graft) -> dict[str, np.ndarray]:
    """A learner's saved state, with more inputs."""
    network = Network(shape)
    names = [name for module in (network, Critic(network, 1, 0)) for name, _ in module.named_parameters()]
    averaged = {key.removeprefix(_AVERAGED): array for key, array in state.items() if key.startswith(_AVERAGED)}
    wider = {_AVERAGED + name: array for name, array in graft.weights(averaged).items()} if averaged else {}
    for index in map(names.index, ("weights.0", "own", "other")):
        for part in ("value", "exp_avg", "exp_avg_sq"):
            if (old := state.get(f"{index}.{part}")) is not None:
                # With no history, Adam's first steps on the new weights would be several times too long.
                wider[f"{index}.{part}"] = graft.rows(old, old.mean(0) if part == "exp_avg_sq" else 0.0)
    return state | wider


def _trainable(agent: Agent, workers: Workers) -> Network:
    weights = {name: array.copy() for name, array in agent.weights.items()}
    return trainable(agent.architecture, weights, bfloat16=workers.bfloat16).to(workers.device)


def _brief(role: Role, game: Game, recipe: Recipe, actors: int) -> Brief:
    reward, outsiders = recipe.reward, [part for player in role.opponents for _, part in player.components]
    own_players = [player.name for player in outsiders if not player.policy]
    entities = role.start.reads_entities or any(p.policy and p.policy.reads_entities for p in outsiders)
    return Brief(
        places=game.count_for(-(-recipe.rollout.matches // actors), own_players),
        decisions=-(-recipe.rollout.decisions // actors),
        options=Options(own_players, cutoff_seconds=recipe.rollout.cutoff_seconds, entities=entities),
        pay=Pay(
            *(reward.weights, role.bonus, reward.payoff, reward.zero_sum, reward.half_life_seconds),
            *(role.start.architecture.coach if role.is_coached else None, recipe.coach.share, recipe.coach.changed),
        ),
        repertoire=role.repertoire,
        other_view=recipe.learner.value_sees_opponent,
    )


def _merged(samples: list[Samples]) -> Samples:
    """For a GPU, which takes a whole batch at once."""
    seen, *others = zip(*samples, strict=True)
    firsts = np.cumsum([0, *map(len, others[0][:-1])])
    moved = [
        part._replace(successor=np.where(part.successor == LAST, LAST, part.successor + first))
        for part, first in zip(seen, firsts, strict=True)
    ]
    whole = Experience(*map(np.concatenate, zip(*moved, strict=True)))
    return Samples(whole, *map(np.concatenate, others))
