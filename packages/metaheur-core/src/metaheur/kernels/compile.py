"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**settings: Any) -> Callable[[Function], Function]:
    """Compile a function with `numba.njit(**settings)`, cached on disk where possible.

    Keep kernels serial: `prange` kills forked children, and whole runs spread better.
    """
    settings = {"error_model": "numpy", **settings}

    def compile_lazily(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # No folder is writable: compile in each process.
            return cast(Function, numba.njit(**settings)(function))

    return compile_lazily


# Without numba's memory management, calls are cheaper and compiling is quicker.
_LEAN = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}


def lean_kernel(function: Function) -> Function:
    """A kernel that only reads and writes the arrays it is given: it can create none."""
    compiled = kernel(**_LEAN)(function)
    # Before it reads the cache, numba loads its whole compiler and SciPy, which is half of a short
    # run's time. A lean kernel needs none of that, so skip it where numba's internals allow.
    cache: Any = getattr(compiled, "_cache", None)
    if hasattr(cache, "_load_overload"):
        cache.load_overload = cache._load_overload
    return compiled


def inlined(function: Function) -> Function:
    """A small helper for kernels, compiled into each that calls it."""
    return cast(Function, register_jitable(forceinline=True, **_LEAN)(function))
