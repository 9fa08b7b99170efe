"""microRTS: an exact, batched port of the Java engine shipped with gym-microrts 0.6.0."""

from sparring.core.plugins import Plugin

PLUGIN = Plugin(
    game=f"{__name__}.game:MicroRTS.from_name",
    usage="microrts[:MAP]",
    replay_viewer=f"{__name__}.viewer:MicroRtsReplay",
    action_logs=f"{__name__}.action_logs:ActionLogs",
    needs_check=False,
)
