"""microRTS: an exact, batched port of the Java engine shipped with gym-microrts 0.6.0."""
