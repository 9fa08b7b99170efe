"""The `chess` commands as functions."""
