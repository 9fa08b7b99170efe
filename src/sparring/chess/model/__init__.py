"""The human model of chess: what people of a rating play, and how likely they are to blunder."""
