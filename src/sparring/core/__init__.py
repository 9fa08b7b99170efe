"""The `Game` protocol, limits, recordings, files and compiling: what every other package builds on."""
