"""The decorators that turn Python functions into kernels, compiled once per installation."""

import hashlib
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from sushi import progress
from sushi.compiled.libraries import HelperCompiler, KernelCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

COMPILING = "Compiling for this machine (only the first time)"

_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_source_stamps: dict[str, str] = {}


def kernel(function: Function) -> Function:
    """Compile a function that allocates nothing: its caller hands it every buffer.

    Without Numba's reference counting, passing a named tuple of arrays to a helper is free, where it
    would otherwise cost two atomic operations per array. Kernels release the GIL.
    """
    compiled = numba.njit(nogil=True, pipeline_class=KernelCompiler, **_OPTIONS)(function)
    compiled._cache = _KernelCache(function)
    return compiled


def helper(function: Function) -> Function:
    """Compile a small step of a kernel, to be inlined into it. Python cannot call it."""
    _source_stamp(function.__module__)
    return numba.njit(forceinline=True, no_cpython_wrapper=True, pipeline_class=HelperCompiler, **_OPTIONS)(
        function
    )


class _KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba watches only the kernel's own file, so a changed helper elsewhere would leave stale code.
        # The version is what it compares first: the rest of an old index may name types that have moved.
        index = self._cache_file
        index._source_stamp = index._version = f"{numba.__version__} {_source_stamp(function.__module__)}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, SciPy too. Kernels need only the runtime."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _source_stamp(module_name: str) -> str:
    """A hash of a module's source and of the kernel modules whose names it imports."""
    if module_name not in _source_stamps:
        module = sys.modules[module_name]
        origins = {str(getattr(value, "__module__", "")) for value in vars(module).values()}
        imported = "".join(_source_stamps[name] for name in sorted(origins & _source_stamps.keys()))
        source = Path(str(module.__file__)).read_bytes()
        _source_stamps[module_name] = hashlib.sha256(source + imported.encode()).hexdigest()
    return _source_stamps[module_name]


class _CompileNotice(event.Listener):
    """Explains the pause: to the progress listener each time, and in the log once."""

    logged = False

    def on_start(self, compile_event: event.Event) -> None:
        if compile_event.data["dispatcher"].py_func.__module__ not in _source_stamps:
            return
        progress.report(COMPILING)
        if not self.logged:
            self.logged = True
            logging.getLogger("sushi").warning("%s…", COMPILING)

    def on_end(self, compile_event: event.Event) -> None:
        """The result follows; there is nothing to add."""


event.register("numba:compile", _CompileNotice())
