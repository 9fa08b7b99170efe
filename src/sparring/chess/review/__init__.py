"""A coach: the mistakes in someone's games that stronger players have outgrown."""
