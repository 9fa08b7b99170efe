"""The original Java engine and its bots, as a second back end."""
