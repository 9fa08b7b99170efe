"""Read a StarCraft II replay into an action log, without the game."""
