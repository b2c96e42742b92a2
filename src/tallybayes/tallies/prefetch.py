"""Asking for memory ahead of its use, where the processor cannot guess what a kernel will read next."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from tallybayes.compiled import intrinsic_for, step

CACHE_LINE = 64


def _nothing(array: np.ndarray, offset: int | np.int64) -> None:
    """Start to load the cache line so many bytes from an array's start. It may lie outside the array."""


@intrinsic_for(_nothing)
def _prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(builder.bitcast(data, cgutils.voidptr_t), [arguments[1]])
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(
            function, [address, *map(cgutils.int32_t, (0, 3, 1))]
        )  # To read, into every cache, as data.

    return types.void(array, types.int64), generate


@step
def prefetch(array: np.ndarray, start: int, stop: int) -> None:
    """Start to load `array[start:stop]`, for a contiguous array."""
    size = array.strides[0]
    last = np.int64(stop) * size - 1
    for offset in range(np.int64(start) * size, last, CACHE_LINE):
        _prefetch(array, offset)
    _prefetch(array, last)
