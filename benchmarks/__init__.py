"""One script for each published figure. Run them from the checkout, as `python -m benchmarks.NAME`."""
