"""Recipes, the run folder, and the commands as functions."""
