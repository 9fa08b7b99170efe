"""The one exception that stands for a problem which the user can put right."""


class SparringError(Exception):
    """Says in one line what was found, what was expected and what to do."""


class DamagedError(SparringError):
    """A stored file is not as it was written."""
