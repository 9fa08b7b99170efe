"""A recipe: every setting of a run. docs/recipes.md explains each one."""

from typing import Annotated, Literal

from pydantic import Field

from sparring.league.settings import LeagueSettings, Settings, Share

Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Batch = Annotated[int, Field(ge=16, le=1 << 20)]


class Budget(Settings):
    minutes: Positive = 5.0
    steps: Annotated[int, Field(ge=1)] | None = None  # When set, it takes the place of minutes.


class Compute(Settings):
    threads: Annotated[int, Field(ge=1, le=256)] | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"


class NetworkSettings(Settings):
    hidden: list[Annotated[int, Field(ge=1, le=8192)]] = Field(default=[128, 128], min_length=1, max_length=16)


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


class RolloutSettings(Settings):
    matches: int = Field(default=256, ge=1, le=1 << 14)
    decisions: Annotated[int, Field(ge=16, le=1 << 22)] = 32768
    cutoff_seconds: Positive | None = None


class PPO(Settings):
    horizon_seconds: Positive = 100.0
    trace_seconds: Positive = 4.0
    value_trace_seconds: Positive = 15.0
    learning_rate: Positive = 1.2e-3
    final_learning_rate: Weight = 5e-5
    batch: Batch = 2048
    epochs: int = Field(default=1, ge=1, le=100)
    clip: Positive = 0.2
    value_weight: Weight = 1.0
    entropy_weight: Weight = 0.01
    final_entropy_weight: Weight = 0.002
    kl_weight: Weight = 0.02
    final_kl_weight: Weight = 0.005
    kl_sample: Annotated[Share, Field(gt=0)] = 0.25
    max_gradient_norm: Positive = 1.0


class Reward(Settings):
    weights: dict[str, float] = Field(default={"win": 1.0, "loss": -1.0})
    zero_sum: bool = True


class Recipe(Settings):
    seed: int = Field(default=0, ge=0, lt=1 << 63)
    budget: Budget = Budget()
    compute: Compute = Compute()
    network: NetworkSettings = NetworkSettings()
    imitation: Imitation = Imitation()
    rollout: RolloutSettings = RolloutSettings()
    ppo: PPO = PPO()
    reward: Reward = Reward()
    league: LeagueSettings = LeagueSettings()
