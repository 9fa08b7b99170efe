"""Everything chess: the rules, the model of people's moves, its training, reviews and the sparring partner."""

from sparring.core.plugins import Plugin

PLUGIN = Plugin(
    game=f"{__name__}.game:Chess.from_name",
    model=f"{__name__}.model.family:ChessFamily",
    players={"uci": f"{__name__}.engines:EnginePolicy"},
    needs_check=False,
)
