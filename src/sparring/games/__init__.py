"""The built-in games, and the adapters for OpenSpiel and PettingZoo."""
