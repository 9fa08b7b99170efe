"""Game-playing agents that learn from recorded play and harden in a league."""

import lazy_loader

# The exports are listed in __init__.pyi. Each is imported on first use, so `--help` loads neither Numba nor torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
