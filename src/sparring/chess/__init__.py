"""Uses of the human model of chess: scoring it, and its peers, against people's games."""
