"""A run names its game and its opponents, and such a name may be Python code. A stored name alone never runs it.

The names that this user has given are remembered, so that their own runs open without questions.
"""

import contextlib
import hashlib
from pathlib import Path

from sparring.core.cache import cache_folder
from sparring.core.errors import SparringError
from sparring.core.plugins import plugins


def _marker(name: str) -> Path:
    return cache_folder() / "trusted" / hashlib.sha256(name.encode(errors="replace")).hexdigest()


def _is_code(name: str) -> bool:
    prefix, colon, _ = "".join(name.split()).lower().partition(":")
    named = (prefix in plugin.players or (prefix == own and plugin.runs_code) for own, plugin in plugins().items())
    return bool(colon) and (prefix == "python" or any(named))


def trust(name: str) -> None:
    if _is_code(name):
        with contextlib.suppress(OSError):  # The user is then asked for the name again.
            _marker(name).parent.mkdir(parents=True, exist_ok=True)
            _marker(name).touch()


def is_trusted(name: str) -> bool:
    return not _is_code(name) or _marker(name).exists()


def require_trust(name: str, how_to_give_it: str) -> None:
    if not is_trusted(name):
        raise SparringError(f"This run would run the code {name!r}. If you trust that, give it with {how_to_give_it}.")
