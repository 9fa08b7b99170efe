"""Make Numba compile less. This leans on its insides, and `benchmarks/versions.py` tries it on old and new releases.

Left alone, it compiles a helper once for each combination of constants that it is called with, and optimises it and
makes machine code of it each time, although the caller then does both again.
"""

import functools
from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, compiler, types
from numba.core.types.misc import unliteral

_ENVIRONMENT = "_ZN08NumbaEnv"  # Numba stores a pointer in each such global, so those must reach the machine.


class _HelperLibrary(codegen.JITCodeLibrary):
    """It is only ever linked into its callers."""

    _final_module: Any

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized, whole = True, self._final_module
        self._get_module_for_linking()
        kept = (str(each) for each in whole.global_variables if each.name.startswith(_ENVIRONMENT))
        self._final_module = llvm.parse_assembly("\n".join(kept))
        self._final_module.triple, self._final_module.data_layout = whole.triple, whole.data_layout
        super()._finalize_final_module()


class _KernelLibrary(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """Numba first makes a pass to remove reference counts. Kernels have none, and it would inline too early."""
        passes = self._codegen._module_pass_manager()
        manager, *builder = passes if isinstance(passes, tuple) else [passes]
        manager.run(self._final_module, *builder)


class KernelCompiler(compiler.Compiler):
    library_kind: Any = _KernelLibrary

    def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
        library = self.library_kind(target.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing, target, library, *others)


class HelperCompiler(KernelCompiler):
    library_kind = _HelperLibrary


def ignore_constants(helper: Any) -> None:
    """Compile it once for all its integers, constant or not. LLVM folds the constants when it inlines."""
    helper.get_call_template = functools.partial(_template_for_types, helper.get_call_template)


def _template_for_types(template_for: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
    return template_for(tuple(map(_general, arguments)), {name: _general(kind) for name, kind in keywords.items()})


def _general(kind: Any) -> Any:
    """Numba does arithmetic on any signed integer in 64 bits."""
    kind = unliteral(kind)
    return types.int64 if kind in types.signed_domain else kind
