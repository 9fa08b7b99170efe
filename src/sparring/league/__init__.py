"""Who plays whom. Plain data advanced by results: no networks and no files."""
