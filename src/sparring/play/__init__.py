"""Running matches between players, for results or for experience."""
