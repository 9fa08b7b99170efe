"""Compile hot loops with Numba, on first use, into a cache that cannot go stale.

The cache follows the sources in a kernel's own folder, so a kernel must call only kernels of that folder, or
`core.order_caps`.
"""

import gc
import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic

from sparring.core import code_cache
from sparring.core.compiler import HelperCompiler, KernelCompiler, ignore_constants

Function = TypeVar("Function", bound=Callable[..., Any])
# Without Numba's runtime there are no atomic reference counts, which would cost more than the game's rules.
_OPTIONS = {"nopython": True, "nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_LONG_BYTES = 400  # Of bytecode: about ten lines.
_log = logging.getLogger(__name__)


class _Kernel(CPUDispatcher):
    """Python calls this. Other kernels call its helper, which is the same function."""

    helper: Any

    @property
    def _numba_type_(self) -> Any:
        return self.helper._numba_type_


class _Compiling(event.Listener):
    """Says once that there will be a wait. The garbage collector, which would find little, is paused meanwhile."""

    has_spoken, paused_by = False, None

    def on_start(self, start: Any) -> None:
        if not isinstance(kernel := start.data["dispatcher"], _Kernel):
            return
        if not self.has_spoken:
            self.has_spoken = True
            _log.info("Compiling, which is needed only the first time and takes under a minute.")
        if gc.isenabled():
            self.paused_by = kernel
            gc.disable()

    def on_end(self, end: Any) -> None:
        if end.data["dispatcher"] is self.paused_by:
            self.paused_by = None
            gc.enable()


event.register("numba:compile", _Compiling())


def _cached(dispatcher: Any, form: str) -> Any:
    chosen, sources = numba.config.CACHE_DIR, Path(inspect.getfile(dispatcher.py_func)).parent
    numba.config.CACHE_DIR = str(code_cache.folder_for(sources, code_cache.root()) / form)
    try:
        dispatcher.enable_caching()
    finally:
        numba.config.CACHE_DIR = chosen
    code_cache.guard(dispatcher._cache)
    return dispatcher


def _helper(function: Function, **options: Any) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    options = _OPTIONS | options | {"no_cpython_wrapper": True}
    helper = _cached(CPUDispatcher(function, targetoptions=options, pipeline_class=HelperCompiler), "helpers")
    ignore_constants(helper)
    return cast(Function, helper)


def _kernel(function: Function, **options: Any) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    compiled = _cached(_Kernel(function, targetoptions=_OPTIONS | options, pipeline_class=KernelCompiler), "kernels")
    compiled.helper = _helper(function, **options)
    return cast(Function, compiled)


def is_cached(function: Any) -> bool:
    return bool(numba.config.DISABLE_JIT or function.signatures) or code_cache.has_any(function._cache)


def compile_for(function: Any, *examples: Any) -> None:
    """Without calling it."""
    function.compile(tuple(map(numba.typeof, examples)))


def kernel(function: Function) -> Function:
    """Compile a function that releases the GIL. It cannot allocate arrays: callers pass in its working memory."""
    return _kernel(function)


def inlined(function: Function) -> Function:
    """Compile a helper into each kernel that calls it; LLVM decides for a long one. Python cannot call it."""
    return _helper(function, forceinline=len(function.__code__.co_code) < _LONG_BYTES)


def expanded(function: Function) -> Function:
    """Paste a helper's code into its callers. For returning a tuple that holds a record, which a call would copy."""
    return _helper(function, inline="always")


def vectorised(function: Function) -> Function:
    """Compile a kernel whose floating-point sums may be reordered and fused. NaN and infinity keep their meaning."""
    return _kernel(function, fastmath={"reassoc", "contract", "nsz"})


def internal(function: Function) -> Function:
    """Compile a helper that is too large to inline. Python cannot call it."""
    return _helper(function)


@intrinsic
def _fence(_: Any) -> Any:
    def generate(context: Any, builder: Any, *_: Any) -> Any:
        builder.fence("seq_cst")
        return context.get_dummy_value()

    return numba.void(), generate


# For kernels: another process sees the reads and writes before this as done before those after it.
fence: Callable[[], None] = _fence
