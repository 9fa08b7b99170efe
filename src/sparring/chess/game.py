"""Chess behind the `Game` protocol. Its agents have the human model's network, and start from that model."""

from pathlib import Path
from typing import Any, Self

from sparring.chess.model.model import SHIPPED
from sparring.chess.rules.matches import EVENTS, ChessMatches
from sparring.chess.rules.views import GAME_INTERFACE, MOST_LEGAL, VIEW
from sparring.chess.transcripts import transcript
from sparring.core.errors import SparringError
from sparring.core.files import write_whole
from sparring.core.names import GameName
from sparring.core.protocol import Game, GameSpec, Options
from sparring.core.recording import Recording


class Chess(Game):
    default_start, champions, viewer = "champion", SHIPPED.parent, "sparring.chess.partner.viewer:ChessSession"
    other_players, demo_suffixes = ("uci:COMMAND",), (".pgn", ".zst", ".gz", ".bz2")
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

    @classmethod
    def from_name(cls, name: GameName) -> Self:
        if name.variant or name.parameters:
            raise SparringError(f"Unknown game {str(name)!r}. Chess has no variants and no parameters.")
        return cls()

    def read_demos(self, path: Path) -> Recording:
        raise SparringError(
            "Chess learns from PGN with `sparring chess train`. Give the model that it makes as --start."
        )

    def save_games(self, recording: Recording, path: Path) -> Path:
        played = zip(recording.games, recording.moves, strict=True)
        games = (transcript(s.players, table[:, 0].tolist(), None if s.cut_off else s.payoff) for s, table in played)
        if not (path := path.with_suffix(".pgn")).exists():  # People add their notes to these.
            write_whole(path, map(str.encode, games))
        return path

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
