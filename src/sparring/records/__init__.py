"""Plain data and its files."""
