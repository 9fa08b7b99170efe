"""The tables of a recipe that say how experience is gathered and rewarded."""

from typing import Annotated

from pydantic import Field

from sparring.core.limits import MOST_REACTION_SECONDS
from sparring.core.settings import Positive, Settings, Share, Weight


class RolloutSettings(Settings):
    # Matches in play for each learner.
    matches: int = Field(default=256, ge=1, le=1 << 18)
    # Decisions gathered for each update.
    decisions: Annotated[int, Field(ge=16, le=1 << 22)] = 32768
    # Training games are cut off after this much game time.
    cutoff_seconds: Positive | None = None
    # A reaction time for a game with a clock. `--limits` takes its place.
    reaction_seconds: float = Field(default=0.0, ge=0, le=MOST_REACTION_SECONDS)


class Strategy(Settings):
    # The share of a main agent's games in which it is given a strategy z. 0 turns strategies off.
    share: Share = 0.0
    # Things in a build order.
    length: int = Field(default=5, ge=1, le=100)
    # The chance that a z shows its build order.
    keep_order: Share = 0.8
    # The chance that a z shows its set of things made.
    keep_made: Share = 0.5
    # The chance that a part which is shown is also rewarded. AlphaStar's is 0.25.
    rewarded: Share = 1.0
    # The reward for each fall of 1 in the edit distance to the order.
    order_weight: Weight = 0.5
    # The reward for each fall of 1 in the Hamming distance to the set.
    made_weight: Weight = 1.0
    # Added to `learner.kl_weight` early in a game with a z.
    early_kl_weight: Weight = 0.02
    # How long that lasts, in game time.
    early_seconds: Weight = 20.0


class Reward(Settings):
    # The reward for a payoff of 1. A payoff of 0 gets its negative.
    payoff: float = 1.0
    # The reward for each event, as `reward.weights.EVENT`. `sparring check` lists a game's events.
    weights: dict[str, float] = Field(default={})
    # Whether to subtract the other side's reward, apart from its result.
    zero_sum: bool = True
    # The share of a seat's reward that is its side's mean.
    team_spirit: Share = 1.0
    # Team spirit at the end. By default it does not change.
    final_team_spirit: Share | None = None
    # Rewards for events halve in this much game time. Those for the result do not.
    half_life_seconds: Positive | None = None
    # More reward for one learner or role, as `reward.members.NAME.EVENT`.
    members: dict[str, dict[str, float]] = Field(default={})
    # A reward for building one kind of thing, which each exploiter draws when it starts.
    exploiter_bonus: float = 0.0


class Coach(Settings):
    # The share of a main agent's games that have a coach. 0 turns coaching off.
    share: Share = 0.0
    # In those games, the chance that an event's multiplier is not 1.
    changed: Annotated[Share, Field(gt=0)] = 0.4
    # The largest multiplier.
    most: float = Field(default=3.0, gt=1, le=100)


class PlaySettings(Settings):
    rollout: RolloutSettings = RolloutSettings()
    reward: Reward = Reward()
    strategy: Strategy = Strategy()
    coach: Coach = Coach()
