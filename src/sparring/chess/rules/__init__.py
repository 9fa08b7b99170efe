"""Chess: the rules, a PGN reader, and what the human model is told about a position."""
