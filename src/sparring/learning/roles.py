"""What sets one learner apart from another, and what its actors are told."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sparring.agents.agent import Agent
from sparring.core.protocol import Game, Options
from sparring.learning.settings import Training
from sparring.play.ledger import Pay
from sparring.play.pursuit import Repertoire
from sparring.play.rollout import Brief
from sparring.play.table import Player


class Role(NamedTuple):
    name: str
    start: Agent
    teacher: Agent | None = None
    bonus: Mapping[str, float] = {}  # Reward weights of its own.
    repertoire: Repertoire | None = None
    opponents: Sequence[Player] = ()  # Any that it will meet from outside its league.
    is_coached: bool = False


def brief_for(role: Role, game: Game, recipe: Training, workers: int) -> Brief:
    reward, outsiders = recipe.reward, [part for player in role.opponents for _, part in player.components]
    own_players = [player.name for player in outsiders if not player.policy]
    entities = role.start.reads_entities or any(p.policy and p.policy.reads_entities for p in outsiders)
    return Brief(
        places=game.count_for(-(-recipe.rollout.matches // workers), own_players),
        decisions=-(-recipe.rollout.decisions // workers),
        options=Options(own_players, cutoff_seconds=recipe.rollout.cutoff_seconds, entities=entities),
        pay=Pay(
            *(reward.weights, role.bonus, reward.payoff, reward.zero_sum, reward.half_life_seconds),
            *(role.start.architecture.coach if role.is_coached else None, recipe.coach.share, recipe.coach.changed),
        ),
        repertoire=role.repertoire,
        other_view=recipe.learner.value_sees_opponent,
        teacher_memory=role.teacher.memory_size if role.teacher else 0,
        taught_share=recipe.learner.kl_sample,
    )
