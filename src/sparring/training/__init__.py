"""From a recipe to a run: the loop, the run folder and where work executes."""
