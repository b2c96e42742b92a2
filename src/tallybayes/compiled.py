"""The one way in which a hot loop is compiled: at first use, kept on disk, free to run beside other threads.

Numba checks no bounds, so callers validate codes first.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., object])

_njit: Any = numba.njit  # Its stubs lack some of the options.


def _compile(function: F, **options: Any) -> F:
    compiled = _njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # Neither the install nor the user's cache folder can be written.
        compiled.enable_caching()
    return cast(F, compiled)


def kernel(function: F) -> F:
    """A loop whose sums may be reordered. NaN and infinity keep their meaning, unlike with `fastmath=True`."""
    return _compile(function, fastmath={"reassoc", "contract"})


def exact_kernel(function: F) -> F:
    """A loop whose arithmetic runs exactly as written, whoever calls it."""
    return _compile(function, fastmath=False)


def ordered_kernel(function: F) -> F:
    """A loop whose sums keep their order, though a product may be added without being rounded first."""
    return _compile(function, fastmath={"contract"})


def inlined(function: F) -> F:
    """A step of a kernel, pasted into its callers because a call would cost more than the step."""
    return _compile(function, inline="always")


def step(function: F) -> F:
    """A step that only kernels call, and that makes no array. It is spared counting references to its arguments."""
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, _njit(error_model="numpy", **options)(function))


def formula(function: F) -> F:
    """Plain arithmetic that NumPy code calls on arrays, and kernels on single numbers."""
    return register_jitable(error_model="numpy")(function)


@contextmanager
def announcing_compilation(announce: Callable[[], None]) -> Iterator[None]:
    """Within the block, call `announce` before the first kernel that is not on disk yet is compiled."""
    waiting = [announce]

    class Listener(event.Listener):
        def on_start(self, event: Any) -> None:
            if waiting and event.data["dispatcher"].py_func.__module__.startswith(__package__):
                waiting.pop()()

        def on_end(self, event: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
