"""The decorators with which all of skhsi's kernels are compiled by Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# These flags let sums vectorise but, unlike full fastmath, keep NaN and infinity.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile a serial function that releases the GIL, and cache it on disk.

    Numba's own threading layers can abort under concurrent callers or after a
    fork, so kernels never use ``prange``: ``threads.run_blocks`` spreads them.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Numba found no folder that it may write to.
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inline(function: Function) -> Function:
    """Compile a small helper into the kernels of its own file that call it."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))
