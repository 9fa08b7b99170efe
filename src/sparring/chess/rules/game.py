"""Chess behind the `Game` protocol. Its agents have the human model's network, and start from that model."""

from typing import Any

from sparring.chess.rules.matches import EVENTS, ChessMatches
from sparring.chess.rules.views import GAME_INTERFACE, MOST_LEGAL, VIEW
from sparring.core.protocol import Game, GameSpec, Options


class Chess(Game):
    default_start = "champion"
    spec = GameSpec(
        name="chess",
        interface=GAME_INTERFACE,
        observation_size=VIEW.itemsize,
        observation_type="int8",
        observation_scale=1,
        heads=(MOST_LEGAL,),
        kind=None,
        family="chess",
        events=EVENTS,
        move_columns=("move",),
        decision_cost=2e-4,
    )

    def matches(self, count: int, options: Options) -> ChessMatches:
        return ChessMatches(self.spec, count, options)

    @property
    def recipe_defaults(self) -> dict[str, Any]:
        return {
            "imitation": {"anchor_temperature": 1},
            "rollout": {"matches": 192, "decisions": 6144, "cutoff_seconds": 240},
            "learner": {
                **{"batch": 512, "learning_rate": 2e-4, "final_learning_rate": 2e-5},
                **{"trace_seconds": 4, "value_trace_seconds": 12},
                **{"entropy_weight": 0, "final_entropy_weight": 0, "kl_weight": 1, "final_kl_weight": 1},
            },
            "league": {"snapshots": 6, "exploiter_share": 0.1, "restart_from_main": 1, "choose": "last"},
            "measure": {"share": 0.02},
        }
