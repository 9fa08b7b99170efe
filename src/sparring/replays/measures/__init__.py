"""The audit's measures, as functions of an action log. Unless they say otherwise they take one player's actions."""
