"""Score models of people's moves, ours and its peers."""
