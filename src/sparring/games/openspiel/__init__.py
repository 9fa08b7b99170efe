"""OpenSpiel's two-player zero-sum games."""
