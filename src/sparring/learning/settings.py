"""The tables of a recipe that say what is learned, and how."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sparring.core.limits import MOST_REACTION_SECONDS
from sparring.core.settings import Positive, Settings, Share

PERCEPTRON = "perceptron"
Weight = Annotated[float, Field(ge=0)]
Batch = Annotated[int, Field(ge=16, le=1 << 20)]


class NetworkSettings(Settings):
    model: str = Field(
        default=PERCEPTRON, pattern=r"^(auto|perceptron|convolution|transformer|convolution\+transformer|python:.+)$"
    )
    size: float = Field(default=1.0, ge=0.1, le=64)
    channels: int = Field(default=32, ge=1, le=2048)
    blocks: int = Field(default=2, ge=0, le=64)
    symmetries: bool = True
    heads_in_order: bool = False
    hidden: list[Annotated[int, Field(ge=1, le=8192)]] = Field(default=[128, 128], min_length=1, max_length=16)
    lstm: int = Field(default=0, ge=0, le=8192)
    attention: int = Field(default=0, ge=0, le=16)
    scatter: bool = False
    pointer: bool = False
    win_head: bool = False
    standardise_inputs: bool = False
    entity_width: int = Field(default=32, ge=2, le=1024, multiple_of=2)

    @property
    def wants_entities(self) -> bool:
        """Those that a game appends when asked."""
        return bool(self.attention or self.scatter or self.pointer)

    @property
    def is_users(self) -> bool:
        return self.model.startswith("python:")


class Imitation(Settings):
    share: float = Field(default=0.1, gt=0, le=1)
    epochs: Positive = 4.0
    learning_rate: Positive = 3e-3
    weight_decay: Weight = 0.05
    batch: Batch = 1024
    held_out: float = Field(default=0.03, ge=0, le=0.5)
    max_styles: int = Field(default=8, ge=1, le=256)
    anchor_temperature: float = Field(default=0.5, ge=0.01, le=10)
    start_from: str | None = None
    skill_levels: int = Field(default=5, ge=0, le=64)
    rating: float | None = None
    value_weight: Weight = 0.0


class RolloutSettings(Settings):
    matches: int = Field(default=256, ge=1, le=1 << 18)
    decisions: Annotated[int, Field(ge=16, le=1 << 22)] = 32768
    cutoff_seconds: Positive | None = None
    reaction_seconds: float = Field(default=0.0, ge=0, le=MOST_REACTION_SECONDS)


class LearnerSettings(Settings):
    rule: Literal["ppo", "vtrace"] = "ppo"
    horizon_seconds: Positive | None = None
    final_horizon_seconds: Positive | None = None
    trace_seconds: Positive = 4.0
    value_trace_seconds: Positive = 15.0
    learning_rate: Positive = 1.2e-3
    final_learning_rate: Weight = 5e-5
    batch: Batch = 2048
    epochs: int = Field(default=1, ge=1, le=100)
    kept_share: Annotated[Share, Field(gt=0)] = 1.0
    window: int = Field(default=32, ge=1, le=4096)
    clip: Positive = 0.2
    upgo_weight: Weight = 1.0
    value_weight: Weight = 1.0
    standardise_values: bool = False
    value_sees_opponent: bool = False
    entropy_weight: Weight = 0.01
    final_entropy_weight: Weight = 0.002
    entropy_schedule: Literal["linear", "geometric"] = "linear"
    kl_weight: Weight = 0.02
    final_kl_weight: Weight = 0.005
    kl_sample: Annotated[Share, Field(gt=0)] = 0.25
    barrier_weight: Weight = 0.0
    final_barrier_weight: Weight | None = None
    averaging: Share = 0.0
    magnet_weight: Weight = 0.0
    max_gradient_norm: Positive = 1.0

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if self.magnet_weight and not self.averaging:
            raise ValueError("magnet_weight pulls towards the average, so it must be 0 when averaging is")
        if self.final_horizon_seconds and not self.horizon_seconds:
            raise ValueError("final_horizon_seconds needs a horizon_seconds to start from")
        return self


class Strategy(Settings):
    share: Share = 0.0
    length: int = Field(default=5, ge=1, le=100)
    keep_order: Share = 0.8
    keep_made: Share = 0.5
    rewarded: Share = 1.0
    order_weight: Weight = 0.5
    made_weight: Weight = 1.0
    early_kl_weight: Weight = 0.02
    early_seconds: Weight = 20.0


class Reward(Settings):
    payoff: float = 1.0
    weights: dict[str, float] = Field(default={})
    zero_sum: bool = True
    team_spirit: Share = 1.0
    final_team_spirit: Share | None = None
    half_life_seconds: Positive | None = None
    members: dict[str, dict[str, float]] = Field(default={})
    exploiter_bonus: float = 0.0


class Coach(Settings):
    share: Share = 0.0
    changed: Annotated[Share, Field(gt=0)] = 0.4
    most: float = Field(default=3.0, gt=1, le=100)


class Training(Settings):
    seed: int = Field(default=0, ge=0, lt=1 << 63)
    network: NetworkSettings = NetworkSettings()
    imitation: Imitation = Imitation()
    rollout: RolloutSettings = RolloutSettings()
    learner: LearnerSettings = LearnerSettings()
    strategy: Strategy = Strategy()
    reward: Reward = Reward()
    coach: Coach = Coach()

    @property
    def is_plain(self) -> bool:
        """Whether it is PPO on a perceptron, with no memory, strategy or coach."""
        parts = self.network.lstm, self.network.wants_entities, self.strategy.share, self.coach.share
        return self.learner.rule == "ppo" and self.network.model == PERCEPTRON and not any(parts)
