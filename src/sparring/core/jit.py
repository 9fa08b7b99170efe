"""Compile hot loops with Numba, on first use, into a cache that cannot go stale.

Numba checks only the file that defines a function, so a cached caller outlives a change to what it calls. Here the
cache folder is named after the contents of all the sources beside the function. Kernels must therefore call only
kernels of their own folder.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import filelock
import numba
from numba.extending import intrinsic

from sparring.core.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])


@functools.cache
def _sources_digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in [Path(__file__), *sorted(folder.glob("*.py"))])
    return hashlib.sha256(b"".join(sources)).hexdigest()[:16]


def _compile(function: Function, **options: Any) -> Function:
    chosen = numba.config.CACHE_DIR
    digest = _sources_digest(Path(inspect.getfile(function)).parent)
    numba.config.CACHE_DIR = str(Path(chosen or cache_folder()) / digest)
    try:
        # Without Numba's runtime there are no atomic reference counts, which would cost more than the game's rules.
        options |= {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
        compiled = numba.njit(cache=True, nogil=True, **options)(function)
    finally:
        numba.config.CACHE_DIR = chosen
    if cache := getattr(compiled, "_cache", None):  # There is none under NUMBA_DISABLE_JIT.
        cache.save_overload = functools.partial(_save_alone, cache.save_overload, Path(cache.cache_path))
    return cast(Function, compiled)


def _save_alone(save: Callable[..., None], folder: Path, *compiled: Any) -> None:
    """Workers compile side by side. Two that saved at once could give two signatures the same file."""
    with filelock.FileLock(folder / "saving.lock"):
        save(*compiled)


def kernel(function: Function) -> Function:
    """Compile a function that releases the GIL. It cannot allocate arrays: callers pass in its working memory."""
    return _compile(function)


def inlined(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it. Python cannot call it."""
    return _compile(function, forceinline=True, no_cpython_wrapper=True)


def expanded(function: Function) -> Function:
    """Paste a helper's code into its callers. For returning a tuple that holds a record, which a call would copy."""
    return _compile(function, inline="always")


def vectorised(function: Function) -> Function:
    """Compile a kernel whose floating-point sums may be reordered and fused. NaN and infinity keep their meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def internal(function: Function) -> Function:
    """Compile a helper that is too large to inline. Python cannot call it."""
    return _compile(function, no_cpython_wrapper=True)


@intrinsic
def _fence(_: Any) -> Any:
    def generate(context: Any, builder: Any, *_: Any) -> Any:
        builder.fence("seq_cst")
        return context.get_dummy_value()

    return numba.void(), generate


# For kernels: another process sees the reads and writes before this as done before those after it.
fence: Callable[[], None] = _fence
