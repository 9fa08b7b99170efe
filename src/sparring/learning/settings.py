"""The tables of a recipe that say what is learned, and how."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sparring.core.settings import Positive, Settings, Share, Weight
from sparring.play.settings import PlaySettings

PERCEPTRON = "perceptron"
Batch = Annotated[int, Field(ge=16, le=1 << 20)]


class NetworkSettings(Settings):
    # `perceptron`, `convolution`, `transformer`, `convolution+transformer`, `python:MODULE:CLASS` or `auto`. Unless you
    # give this or `hidden`, it is chosen for the game and the budget.
    model: str = Field(
        default=PERCEPTRON, pattern=r"^(auto|perceptron|convolution|transformer|convolution\+transformer|python:.+)$"
    )
    # Multiplies the default widths. For a convolution, its default follows the budget.
    size: float = Field(default=1.0, ge=0.1, le=64)
    # A convolution's width.
    channels: int = Field(default=32, ge=1, le=2048)
    # A convolution's residual blocks.
    blocks: int = Field(default=2, ge=0, le=64)
    # Whether to use a grid's symmetries.
    symmetries: bool = True
    # Whether each head is told the earlier heads' choices. On for a game that declares several parts.
    heads_in_order: bool = False
    # The widths of the hidden layers.
    hidden: list[Annotated[int, Field(ge=1, le=8192)]] = Field(default=[128, 128], min_length=1, max_length=16)
    # The width of the memory, or 0 for none.
    lstm: int = Field(default=0, ge=0, le=8192)
    # Layers of self-attention over entities.
    attention: int = Field(default=0, ge=0, le=16)
    # Whether entities are also written on a map, which a convolution reads.
    scatter: bool = False
    # Whether an action that picks an entity is scored from that entity.
    pointer: bool = False
    # Whether to estimate the chance of winning too.
    win_head: bool = False
    # Whether to divide inputs by their deviation in random play. Rare ones are magnified up to five times.
    standardise_inputs: bool = False
    # The width of each entity's embedding.
    entity_width: int = Field(default=32, ge=2, le=1024, multiple_of=2)

    @property
    def wants_entities(self) -> bool:
        """Those that a game appends when asked."""
        return bool(self.attention or self.scatter or self.pointer)

    @property
    def is_users(self) -> bool:
        return self.model.startswith("python:")


class Imitation(Settings):
    # The largest share of the budget that imitation takes.
    share: float = Field(default=0.1, gt=0, le=1)
    # Imitation ends after this many passes over the demos, but not before 400 batches.
    epochs: Positive = 4.0
    # AdamW's rate. It falls to 0.
    learning_rate: Positive = 3e-3
    # AdamW's weight decay.
    weight_decay: Weight = 0.05
    # Decisions in a batch.
    batch: Batch = 1024
    # The share of games that is kept for measuring accuracy.
    held_out: float = Field(default=0.03, ge=0, le=0.5)
    # Beyond this many players, the least recorded ones share one style.
    max_styles: int = Field(default=8, ge=1, le=256)
    # The temperature at which anchors sample.
    anchor_temperature: float = Field(default=0.5, ge=0.01, le=10)
    # The style that main agents start from. By default it is the one that scored best in the demos.
    start_from: str | None = None
    # The most ratings at which skill is learned. 0 ignores ratings.
    skill_levels: int = Field(default=5, ge=0, le=64)
    # The skill that the league starts from. By default it is the highest.
    rating: float | None = None
    # The weight of the value loss, whose target is how each game ended.
    value_weight: Weight = 0.0


class LearnerSettings(Settings):
    # `ppo`, or `vtrace` for V-trace with UPGO.
    rule: Literal["ppo", "vtrace"] = "ppo"
    # A reward this far ahead counts 1/e. Without it there is no discount.
    horizon_seconds: Positive | None = None
    # The horizon moves to this over the run, geometrically.
    final_horizon_seconds: Positive | None = None
    # The trace for advantages falls to 1/e in this much game time.
    trace_seconds: Positive = 4.0
    # The same, for value targets.
    value_trace_seconds: Positive = 15.0
    # Adam's rate at the start of the league.
    learning_rate: Positive = 1.2e-3
    # Adam's rate at the end. Every `final_` setting is reached along a straight line, unless it says otherwise.
    final_learning_rate: Weight = 5e-5
    # Decisions in a batch.
    batch: Batch = 2048
    # Passes over each rollout.
    epochs: int = Field(default=1, ge=1, le=100)
    # The share of decisions that each epoch learns from, drawn by the size of their advantage. Batches shrink with it.
    # V-trace and an LSTM use all decisions.
    kept_share: Annotated[Share, Field(gt=0)] = 1.0
    # Decisions in a sequence, for V-trace and an LSTM.
    window: int = Field(default=32, ge=1, le=4096)
    # An action gives no gradient once its probability has changed by this share in one update.
    clip: Positive = 0.2
    # The weight of UPGO beside V-trace.
    upgo_weight: Weight = 1.0
    # The weight of the value loss.
    value_weight: Weight = 1.0
    # Whether to divide the value loss by the variance of its targets.
    standardise_values: bool = False
    # Whether values come from a critic that also sees the other side's observation.
    value_sees_opponent: bool = False
    # The weight of the entropy bonus at the start.
    entropy_weight: Weight = 0.01
    # The weight of the entropy bonus at the end.
    final_entropy_weight: Weight = 0.002
    # `linear` or `geometric`.
    entropy_schedule: Literal["linear", "geometric"] = "linear"
    # The weight of the KL divergence from the imitated policy to the learner's, at the start.
    kl_weight: Weight = 0.02
    # The same weight at the end.
    final_kl_weight: Weight = 0.005
    # The share of decisions on which that divergence is estimated.
    kl_sample: Annotated[Share, Field(gt=0)] = 0.25
    # The weight of the log barrier: the mean negative log-probability of the legal actions. It keeps rare actions
    # alive.
    barrier_weight: Weight = 0.0
    # The same weight at the end. By default it does not change.
    final_barrier_weight: Weight | None = None
    # Snapshots are a moving average of the weights, over about this share of the run.
    averaging: Share = 0.0
    # The weight of the KL divergence from the learner's policy to that average's.
    magnet_weight: Weight = 0.0
    # The gradient is clipped to this norm.
    max_gradient_norm: Positive = 1.0

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if self.magnet_weight and not self.averaging:
            raise ValueError("magnet_weight pulls towards the average, so it must be 0 when averaging is")
        if self.final_horizon_seconds and not self.horizon_seconds:
            raise ValueError("final_horizon_seconds needs a horizon_seconds to start from")
        return self


class Training(PlaySettings):
    # Decides everything that is drawn at random.
    seed: int = Field(default=0, ge=0, lt=1 << 63)
    network: NetworkSettings = NetworkSettings()
    imitation: Imitation = Imitation()
    learner: LearnerSettings = LearnerSettings()

    @property
    def is_plain(self) -> bool:
        """Whether it is PPO on a perceptron, with no memory, strategy or coach."""
        parts = self.network.lstm, self.network.wants_entities, self.strategy.share, self.coach.share
        return self.learner.rule == "ppo" and self.network.model == PERCEPTRON and not any(parts)
