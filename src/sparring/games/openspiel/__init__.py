"""OpenSpiel's two-player zero-sum games."""

from sparring.core.plugins import Plugin

PLUGIN = Plugin(
    game=f"{__name__}.game:SpielGame.from_name",
    usage="openspiel:NAME",
    extra=("pyspiel", "openspiel"),
    needs_check=False,
)
