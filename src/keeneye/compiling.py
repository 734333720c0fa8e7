"""Numba kernels: compiled on first use, cached on disk, and free of the interpreter's lock."""

import contextlib
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")

# Every fast-math licence but the two that assume away NaN and infinity.
_RELAXED = {"afn", "arcp", "contract", "nsz", "reassoc"}


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Sums may be reordered, so that loops vectorise. Indices are not checked."""
    kernel = numba.njit(nogil=True, fastmath=_RELAXED, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # raised where no folder is writable
        kernel.enable_caching()
    return cast("Callable[P, R]", kernel)
