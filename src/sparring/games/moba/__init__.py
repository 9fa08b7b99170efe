"""A small MOBA: two teams of heroes push lanes towards each other's ancient. docs/reference/moba.md has the rules."""

from sparring.core.plugins import Plugin

PLUGIN = Plugin(
    game=f"{__name__}.game:Moba.from_name",
    usage="moba[:SIZE]",
    replay_viewer=f"{__name__}.viewer:MobaReplay",
    needs_check=False,
)
