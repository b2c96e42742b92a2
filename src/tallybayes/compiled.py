"""The one way in which a hot loop is compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])


def kernel(function: F) -> F:
    """Compile `function` at first use, keep it on disk, and let it run beside other threads.

    Numba checks no bounds, so callers validate codes first. Sums may be reordered, but NaN and
    infinity keep their meaning, which `fastmath=True` would not allow.
    """
    compile_ = numba.njit(nogil=True, cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")
    return cast(F, compile_(function))
