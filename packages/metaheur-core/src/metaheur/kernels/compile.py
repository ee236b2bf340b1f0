"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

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
