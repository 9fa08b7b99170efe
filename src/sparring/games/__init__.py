"""The game protocol and the games."""
