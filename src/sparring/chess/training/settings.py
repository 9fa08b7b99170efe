"""What `chess train --set` can change."""

from typing import Annotated, Literal

from pydantic import Field

from sparring.chess.model.network import Shape
from sparring.core.settings import Positive, Settings, Share
from sparring.runs.recipe import Budget
from sparring.runtime.settings import Compute

Count = Annotated[int, Field(ge=1)]


class Selection(Settings):
    # Beyond this many games, an even sample is used.
    most_games: Count = 500_000
    # A player's moves are learned from this many games, and their opponents' from four times as many.
    games_per_player: Count = 1500
    # Players with 20 games or more, none of which is used. Fewer are held out if they would cost over 5% of the games.
    held_out_players: Annotated[int, Field(ge=0)] = 100
    # The share of games that is kept for calibration and the reported figures, up to 10,000 games.
    held_out_games: Annotated[float, Field(gt=0, le=0.5)] = 0.03
    # Games with a player rated lower are left out.
    least_rating: float | None = None
    # Games with a player rated higher are left out.
    most_rating: float | None = None
    # Whether to learn from bullet games.
    bullet: bool = True


class Learning(Settings):
    # Positions in a batch.
    batch: Annotated[int, Field(ge=16, le=1 << 16)] = 2048
    # Training ends after this many passes, or when the budget does.
    epochs: Positive = 4.0
    # AdamW's learning rate, for the tables and the output layers. Both rates fall to 0.
    rate: Positive = 0.03
    # Muon's learning rate, for the other matrices.
    matrix_rate: Positive = 0.008
    # The weight decay of both.
    weight_decay: Share = 0.02


class Float32Compute(Compute):
    # The chess model always trains in float32.
    precision: Literal["auto", "float32"] = "auto"


class HumanRecipe(Settings):
    # Decides everything that is drawn at random.
    seed: Annotated[int, Field(ge=0)] = 0
    budget: Budget = Budget()
    games: Selection = Selection()
    network: Shape = Shape()
    learning: Learning = Learning()
    compute: Float32Compute = Float32Compute()
