"""Figures from results: pure functions of arrays."""
