"""The one way in which a hot loop is compiled: at first use, kept on disk, free to run beside other threads.

Numba checks no bounds, so callers validate codes first.
"""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np
from numba.core import caching, event, types
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic, register_jitable

F = TypeVar("F", bound=Callable[..., object])

SMALL_CALL = 5000
"""The most numbers in the arrays of a call that is interpreted, at some microseconds each."""
INTERPRETED_SECONDS = 0.1
"""How long one kernel may be interpreted in all. The smallest take that long to compile."""


class _Kernel(CPUDispatcher):
    """What `numba.njit` makes, except that a small job may be left to Python while there is no compiled code."""

    _cache: Any
    is_interpreting = False
    is_interpretable, seconds_interpreted = False, 0.0

    def __init__(self, function: Callable[..., object], **options: Any) -> None:
        shared = {"nopython": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
        super().__init__(function, targetoptions=shared | options)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile a function again for each constant that a kernel passes to it."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)

    def _compile_for_args(self, *args: Any, **kws: Any) -> Any:
        """Numba calls this for arguments of new types, and then calls the result with them."""
        if (
            self.is_interpreting
            and self.is_interpretable
            and self._is_small(args)
            and not self._is_kept(args)
        ):
            return self._interpret
        return super()._compile_for_args(*args, **kws)  # type: ignore[misc]

    def _is_small(self, args: tuple[Any, ...]) -> bool:
        return self.seconds_interpreted < INTERPRETED_SECONDS and _size(args) <= SMALL_CALL

    def _is_kept(self, args: tuple[Any, ...]) -> bool:
        """Loading would tell too, but it first sets up the compiler, which is a third of a short command."""
        with suppress(AttributeError, OSError):  # There is no cache, or it cannot be read.
            kept = self._cache._cache_file._load_index()
            return any(signature == tuple(map(self.typeof_pyval, args)) for signature, *_ in kept)
        return False

    def _interpret(self, *args: Any) -> Any:
        start = time.thread_time()
        with np.errstate(all="ignore"):  # Compiled code wraps around and divides by zero in silence.
            result = in_python(self)(*args)
        self.seconds_interpreted += time.thread_time() - start
        return result


def _size(value: object) -> int:
    return sum(map(_size, value)) if isinstance(value, tuple) else getattr(value, "size", 1)


@cache
def in_python(compiled: Any) -> Callable[..., Any]:
    """A kernel's source as an ordinary function, which calls the source of other kernels in turn."""
    source = compiled.py_func
    names = {name: value for name, value in source.__globals__.items() if hasattr(value, "py_func")}
    called = {name: in_python(names[name]) for name in source.__code__.co_names if name in names}
    return FunctionType(source.__code__, source.__globals__ | called)


@cache
def _package_digest() -> bytes:
    """A hash of all the package's source."""
    root, digest = Path(__file__).parent, hashlib.sha256()
    for path in sorted(map(str, root.rglob("*.py"))):
        digest.update(Path(path).read_bytes())
    return digest.digest()


class _PackageCacheImpl(caching.CompileResultCacheImpl):
    """Numba's cache, in its usual folders, that goes stale when any file of the package changes.

    Numba looks only at a kernel's own file, though the compiled code holds functions and constants from others.
    Its one setting for this, `NUMBA_CACHE_LOCATOR_CLASSES`, would change every other library's cache too.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        stamp = self.locator.get_source_stamp(), _package_digest()
        self.locator.get_source_stamp = lambda: stamp


class _PackageCache(caching.FunctionCache):
    _impl_class = _PackageCacheImpl


def _compile(function: F, **options: Any) -> F:
    compiled = _Kernel(function, nogil=True, **options)
    with suppress(RuntimeError):  # Neither the install nor the user's cache folder can be written.
        compiled._cache = _PackageCache(function)  # What `enable_caching` does, with another class.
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
    return cast(F, _Kernel(function, _nrt=False, forceinline=True, no_cpython_wrapper=True))


def intrinsic_for(meaning: F) -> Callable[[Callable[..., object]], F]:
    """A step that is written as LLVM instructions. `meaning` says in Python what they do."""

    def define(instructions: Callable[..., object]) -> F:
        defined: Any = intrinsic(instructions)
        defined.py_func = meaning
        return cast(F, defined)

    return define


def interpretable(compiled: F) -> F:
    """Mark a kernel whose source gives the same results when Python runs it, up to the rounding of float64.

    That rules out sums in float32, and arithmetic on narrow integers, which Numba widens and NumPy does not.
    """
    cast(_Kernel, compiled).is_interpretable = True
    return compiled


@contextmanager
def interpreting(is_allowed: bool) -> Iterator[None]:
    """Within the block, whether small jobs are interpreted, in any thread, to spare them the wait for the compiler."""
    before, _Kernel.is_interpreting = _Kernel.is_interpreting, is_allowed
    try:
        yield
    finally:
        _Kernel.is_interpreting = before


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
