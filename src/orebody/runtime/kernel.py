"""The decorators that compile Python functions to machine code.

- `kernel`: called from Python. It releases the GIL, and its code is cached on disk.
- `subkernel`: called only from compiled code. It may call itself.
- `step`: a subkernel that is inlined into its callers, so that naming a step costs nothing.

Compiled code never allocates: its caller hands it arrays. That keeps memory where a budget can
see it, and makes slices and named tuples of arrays free of reference counts.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import config, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from orebody.runtime.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile the callee again for each constant that it is called with.
        return super().get_call_template([types.unliteral(arg) for arg in args], kws)


class _Unfinished(JITCodeLibrary):  # type: ignore[misc]
    """A subkernel's code, which is optimised and assembled only as a part of each kernel.

    Numba would do both once more at every level of calls, which doubles the time to compile.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _SubkernelCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        def stand_in(*args: Any) -> None:
            raise TypeError(f"Only compiled code can call {function.__qualname__}")

        context, self.state.flags.no_compile = self.state.targetctx, True
        self.state.library = _Unfinished(context.codegen(), function.__qualname__)
        compiled = super().compile_extra(function)
        context.insert_user_function(stand_in, compiled.fndesc, [compiled.library])
        return compiled._replace(entry_point=stand_in)


class _Subkernel(_Dispatcher):
    def __init__(self, function: Any, targetoptions: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=targetoptions, pipeline_class=_SubkernelCompiler)

    def add_overload(self, compiled: Any) -> None:
        self.overloads[tuple(compiled.signature.args)] = compiled


class _Kernel(_Dispatcher):
    def compile(self, signature: Any) -> Any:
        with global_compiler_lock:
            self._cache = KernelCache(self.py_func, signature, self.targetctx)
            with self._cache.lock_unless_filled():
                return super().compile(signature)


def _compiled(function: Function, dispatcher: type[_Dispatcher], **options: bool) -> Function:
    if config.DISABLE_JIT:
        return function
    shared = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Function, dispatcher(function, targetoptions=shared | options))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It returns numbers or nothing, never an array."""
    return _compiled(function, _Kernel, nogil=True)


def subkernel(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return _compiled(function, _Subkernel, no_cpython_wrapper=True)


def step(function: Function) -> Function:
    """Compile a function into each of its compiled callers."""
    return _compiled(function, _Subkernel, no_cpython_wrapper=True, forceinline=True)
