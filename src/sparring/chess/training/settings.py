"""What `chess train --set` can change."""

from typing import Annotated, Literal

from pydantic import Field

from sparring.chess.model.network import Shape
from sparring.core.settings import Positive, Settings, Share
from sparring.runs.recipe import Budget
from sparring.runtime.settings import Compute

Count = Annotated[int, Field(ge=1)]


class Selection(Settings):
    most_games: Count = 500_000  # Beyond this, the games are an even sample.
    games_per_player: Count = 1500
    held_out_players: Annotated[int, Field(ge=0)] = 100
    held_out_games: Annotated[float, Field(gt=0, le=0.5)] = 0.03  # For calibration and the reported figures.
    least_rating: float | None = None
    most_rating: float | None = None
    bullet: bool = True


class Learning(Settings):
    batch: Annotated[int, Field(ge=16, le=1 << 16)] = 2048
    epochs: Positive = 4.0
    rate: Positive = 0.03  # Adam's, for tables and output layers.
    matrix_rate: Positive = 0.008  # Muon's.
    weight_decay: Share = 0.02


class Float32Compute(Compute):
    precision: Literal["auto", "float32"] = "auto"


class HumanRecipe(Settings):
    seed: Annotated[int, Field(ge=0)] = 0
    budget: Budget = Budget()
    games: Selection = Selection()
    network: Shape = Shape()
    learning: Learning = Learning()
    compute: Float32Compute = Float32Compute()
