"""Games written for PettingZoo."""
