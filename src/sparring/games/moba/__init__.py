"""A small MOBA: two teams of heroes push lanes towards each other's ancient. docs/moba.md has the rules."""
