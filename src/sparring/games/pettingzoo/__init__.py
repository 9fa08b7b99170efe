"""Games written for PettingZoo."""

from sparring.core.plugins import Plugin

PLUGIN = Plugin(
    game=f"{__name__}.game:ZooGame",
    usage="pettingzoo:MODULE[:FACTORY]",
    extra=("pettingzoo", "pettingzoo"),
    runs_code=True,
    takes_settings=True,
    needs_check=False,
)
