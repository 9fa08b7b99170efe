"""The league's part of a recipe. Defaults follow the Methods of Vinyals et al. 2019, where it has the setting."""

from typing import Literal, Self

from pydantic import Field, model_validator

from sparring.core.settings import Settings, Share

Weighting = Literal["hard", "variance", "uniform", "quality"]


class Matchmaking(Settings):
    """Whom main agents play. Anchors and rechecks take their shares first; the other three divide what is left."""

    # The share of a main agent's games against imitated styles. With 0 it meets none.
    anchors: Share = 0.35
    # The share of its games against the frozen players that it has not met for longest.
    recheck: Share = 0.05
    # The share of its remaining games against current main agents. This and the next two add up to 1.
    self_play: Share = 0.35
    # The share against frozen players.
    past: Share = 0.5
    # The share against exploiters that beat it, and past selves that it has forgotten how to beat.
    forgotten: Share = 0.15
    # How frozen players are drawn, by the score x against them: `hard` (1 - x)², `variance` x(1 - x), `uniform`, or
    # OpenAI Five's `quality`.
    weighting: Weighting = "hard"

    @model_validator(mode="after")
    def _shares_add_up(self) -> Self:
        if abs(self.self_play + self.past + self.forgotten - 1) > 1e-6:
            raise ValueError("self_play, past and forgotten must add up to 1")
        if self.anchors + self.recheck > 1:
            raise ValueError("anchors and recheck must add up to at most 1")
        return self


class LeagueSettings(Settings):
    # Learners that play the whole league.
    main_agents: int = Field(default=1, ge=1, le=64)
    # Learners that play only the main agents.
    main_exploiters: int = Field(default=1, ge=0, le=64)
    # Learners that play all the frozen players.
    league_exploiters: int = Field(default=1, ge=0, le=64)
    # The share of the decisions that all exploiters together get.
    exploiter_share: float = Field(default=0.15, gt=0, lt=1)
    # The league's budget is cut into this many periods. A main agent is frozen after each.
    snapshots: int = Field(default=16, ge=1, le=10_000)
    # An exploiter is frozen early once it scores above this.
    gate_score: Share = 0.7
    # The games that it needs for that.
    gate_games: int = Field(default=30, ge=1)
    # A main exploiter is frozen after this many periods in any case.
    main_exploiter_periods: float = Field(default=4.0, gt=0)
    # The same, for a league exploiter.
    league_exploiter_periods: float = Field(default=2.0, gt=0)
    # The chance that a league exploiter restarts after its snapshot.
    league_exploiter_reset: Share = 0.25
    # Whether an exploiter may restart from a promising earlier one.
    inherit: bool = True
    # The chance that it restarts from the latest main snapshot instead.
    restart_from_main: Share = 0.0
    # With `own` in place of `run`, an exploiter's schedules start again after each of its snapshots.
    exploiter_schedule: Literal["run", "own"] = "run"
    # The temperature at which snapshots sample.
    temperature: float = Field(default=1.0, ge=0.01, le=10)
    # A learner's older results fade by this factor for each new game.
    payoff_decay: float = Field(default=0.99, gt=0, le=1)
    # The run's agent: `best_worst_case`, `last`, or `nash` for the league's mixture.
    choose: Literal["best_worst_case", "last", "nash"] = "best_worst_case"
    # Whether to overrule that choice if another agent measures clearly better. Off if you give `choose`.
    double_check: bool = True
    # The share of the league's time for the games that choose the agent.
    choosing_share: float = Field(default=0.04, ge=0, le=0.5)
    matchmaking: Matchmaking = Matchmaking()
