"""The inner loop of every prediction from counts: adding lines of a table to a row's scores.

A line has one number for each class. Left to itself the compiler adds them one at a time, or spends longer
on choosing a loop than in it, so the step that adds four at once is spelled out here.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from tallybayes.compiled import step

LANES = 4


def padded_width(n_classes: int) -> int:
    """The classes, rounded up to a whole number of lanes."""
    return -(-n_classes // LANES) * LANES


def padded(table: np.ndarray) -> np.ndarray:
    """A table of lines x classes, with a last line of zeros, and zeros up to a whole number of lanes."""
    wide = np.zeros((len(table) + 1, padded_width(table.shape[1])))
    wide[:-1, : table.shape[1]] = table
    return wide


@intrinsic
def _sum_lanes(
    typing_context: Any, table: Any, lines: Any, amounts: Any, n: Any, first: Any, second: Any
) -> Any:
    """The sums of amount * table[line, k] over `n` lines, for the four k from `first` and the four from `second`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, places, factors = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:3], arguments, strict=False)
        )
        lanes, stride = ir.VectorType(ir.DoubleType(), LANES), builder.extract_value(rows.shape, 1)
        sums = [cgutils.alloca_once_value(builder, lanes([0.0] * LANES)) for _ in range(2)]
        with cgutils.for_range(builder, arguments[3]) as loop:
            start = builder.mul(builder.load(builder.gep(places.data, [loop.index])), stride)
            amount, spread = builder.load(builder.gep(factors.data, [loop.index])), lanes(ir.Undefined)
            for lane in range(LANES):
                spread = builder.insert_element(spread, amount, ir.IntType(32)(lane))
            for total, k in zip(sums, arguments[4:], strict=True):
                address = builder.bitcast(builder.gep(rows.data, [builder.add(start, k)]), lanes.as_pointer())
                product = builder.fmul(spread, builder.load(address, align=8, typ=lanes), flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        totals = [builder.load(total) for total in sums]
        each = [
            builder.extract_element(total, ir.IntType(32)(lane)) for total in totals for lane in range(LANES)
        ]
        return context.make_tuple(builder, signature.return_type, each)

    assert (table.dtype, lines.dtype.bitwidth, amounts.dtype) == (types.float64, 64, types.float64)
    assert table.layout == lines.layout == amounts.layout == "C"
    return types.UniTuple(types.float64, 2 * LANES)(table, lines, amounts, *[types.int64] * 3), generate


@step
def add_lines(
    table: np.ndarray, lines: np.ndarray, amounts: np.ndarray, n: int, scores: np.ndarray, row: int
) -> None:
    """scores[row] += the sum over the first `n` lines of amount * table[line], for a `padded` table."""
    n_classes = scores.shape[1]
    for k in range(0, n_classes, 2 * LANES):
        second = k + LANES if k + LANES < n_classes else k
        sums = _sum_lanes(table, lines, amounts, n, k, second)  # type: ignore[call-arg, var-annotated]
        for lane in range(2 * LANES):
            if k + lane < n_classes:
                scores[row, np.uint64(k + lane)] += sums[lane]
