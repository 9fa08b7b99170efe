"""Everything about replays: reading them, measuring pace and attention, and the pages."""
