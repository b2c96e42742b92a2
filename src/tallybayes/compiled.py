"""The one way in which a hot loop is compiled: at first use, kept on disk, free to run beside other threads.

Numba checks no bounds, so callers validate codes first.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., object])


def _compile(function: F, **options: Any) -> F:
    return cast(F, numba.njit(nogil=True, cache=True, error_model="numpy", **options)(function))


def kernel(function: F) -> F:
    """A loop whose sums may be reordered. NaN and infinity keep their meaning, unlike with `fastmath=True`."""
    return _compile(function, fastmath={"reassoc", "contract"})


def exact_kernel(function: F) -> F:
    """A loop whose arithmetic runs exactly as written."""
    return _compile(function)


def inlined(function: F) -> F:
    """A step of a kernel, pasted into its callers because a call would cost more than the step."""
    return _compile(function, inline="always")


def formula(function: F) -> F:
    """Plain arithmetic that NumPy code calls on arrays, and kernels on single numbers."""
    return cast(F, register_jitable(error_model="numpy")(function))
