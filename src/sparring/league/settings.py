"""The league's part of a recipe. Defaults follow the Methods of Vinyals et al. 2019, where it has the setting."""

from typing import Literal, Self

from pydantic import Field, model_validator

from sparring.core.settings import Settings, Share

Weighting = Literal["hard", "variance", "uniform", "quality"]


class Matchmaking(Settings):
    """Whom main agents play. Anchors and rechecks take their shares first; the other three divide what is left."""

    anchors: Share = 0.35
    recheck: Share = 0.05
    self_play: Share = 0.35
    past: Share = 0.5
    forgotten: Share = 0.15
    weighting: Weighting = "hard"

    @model_validator(mode="after")
    def _shares_add_up(self) -> Self:
        if abs(self.self_play + self.past + self.forgotten - 1) > 1e-6:
            raise ValueError("self_play, past and forgotten must add up to 1")
        if self.anchors + self.recheck > 1:
            raise ValueError("anchors and recheck must add up to at most 1")
        return self


class LeagueSettings(Settings):
    main_agents: int = Field(default=1, ge=1, le=64)
    main_exploiters: int = Field(default=1, ge=0, le=64)
    league_exploiters: int = Field(default=1, ge=0, le=64)
    exploiter_share: float = Field(default=0.15, gt=0, lt=1)
    snapshots: int = Field(default=16, ge=1, le=10_000)
    gate_score: Share = 0.7
    gate_games: int = Field(default=30, ge=1)
    main_exploiter_periods: float = Field(default=4.0, gt=0)
    league_exploiter_periods: float = Field(default=2.0, gt=0)
    league_exploiter_reset: Share = 0.25
    inherit: bool = True
    restart_from_main: Share = 0.0
    exploiter_schedule: Literal["run", "own"] = "run"
    temperature: float = Field(default=1.0, ge=0.01, le=10)
    payoff_decay: float = Field(default=0.99, gt=0, le=1)
    choose: Literal["best_worst_case", "last", "nash"] = "best_worst_case"
    double_check: bool = True
    choosing_share: float = Field(default=0.04, ge=0, le=0.5)
    matchmaking: Matchmaking = Matchmaking()
