"""The commands as functions. The only layer that joins all the others."""
