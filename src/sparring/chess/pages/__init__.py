"""The reports of `chess score` and `chess review`."""
