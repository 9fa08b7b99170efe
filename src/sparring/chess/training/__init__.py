"""Train the human model of chess from PGN."""
