"""Import what the user names, and say where it failed."""

import importlib
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from sparring.core.errors import SparringError

_PACKAGE = Path(__file__).parents[1]


def import_named(name: str) -> ModuleType:
    """A module that is installed or in the working folder. People also write it as a path: `games/mine.py`."""
    dotted = ".".join(Path(name.removesuffix(".py")).parts)
    if not all(part.replace("-", "_").isidentifier() for part in dotted.split(".")):
        raise SparringError(f"{name!r} is not the name of a module that is installed or in the working folder.")
    # First, as `python -m` has it: the user's `game.py` must win over an installed package of that name.
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        return importlib.import_module(dotted)
    except ModuleNotFoundError as error:
        if error.name and f"{dotted}.".startswith(f"{error.name}."):
            raise SparringError(f"There is no module {dotted!r}, installed or in the working folder.") from error
        raise SparringError(f"{dotted} needs the module {error.name!r}, which is not installed.") from error
    except (Exception, SystemExit) as error:
        raise SparringError(f"Importing {dotted} failed: {describe(error)}.") from error


def find_callable(module: ModuleType, name: str) -> Any:
    if not callable(found := getattr(module, name, None)):
        raise SparringError(f"{module.__name__} has no function or class named {name!r}.")
    return found


def install_line(extra: str) -> str:
    return f'In the checkout, run: pip install ".[{extra}]"'


def need_extra(module: str, extra: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise SparringError(f"This needs the {extra} extra. {install_line(extra)}")


def describe(error: BaseException) -> str:
    """The exception on one line, with the innermost place outside sparring that raised it."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if _PACKAGE not in Path(frame.filename).parents and not frame.filename.startswith("<frozen")
    ]
    where = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}{where}"
