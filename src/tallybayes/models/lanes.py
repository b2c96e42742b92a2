"""The inner loop of every prediction from counts: adding lines of a table to a row's scores.

A line has one number for each class. Left to itself the compiler adds them one at a time, or spends longer
on choosing a loop than in it, so the step that adds four at once is spelled out here.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from tallybayes.compiled import inlined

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
def _plus_lanes(typing_context: Any, sums: Any, amount: Any, table: Any, start: Any) -> Any:
    """sums + amount * table.flat[start : start + LANES], as one instruction. `sums` is a tuple."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        totals, factor, array, place = arguments
        lanes = ir.VectorType(ir.DoubleType(), LANES)
        address = builder.gep(context.make_array(table)(context, builder, array).data, [place])
        line = builder.load(builder.bitcast(address, lanes.as_pointer()), align=8, typ=lanes)
        before, factors = lanes(ir.Undefined), lanes(ir.Undefined)
        places = [ir.IntType(32)(lane) for lane in range(LANES)]
        for lane, index in enumerate(places):
            before = builder.insert_element(before, builder.extract_value(totals, lane), index)
            factors = builder.insert_element(factors, factor, index)
        after = builder.fadd(before, builder.fmul(factors, line, flags=["contract"]), flags=["contract"])
        return context.make_tuple(builder, sums, [builder.extract_element(after, index) for index in places])

    return sums(sums, amount, table, start), generate


@inlined
def add_lines(
    table: np.ndarray, lines: np.ndarray, amounts: np.ndarray, n: int, scores: np.ndarray, row: int
) -> None:
    """scores[row] += the sum over the first `n` lines of amount * table[line], for a `padded` table."""
    n_classes, stride = scores.shape[1], np.uint64(table.shape[1])
    for k in range(0, n_classes, 2 * LANES):
        low = high = (0.0, 0.0, 0.0, 0.0)
        further = np.uint64(LANES if k + LANES < n_classes else 0)
        for t in range(n):
            start = lines[t] * stride + np.uint64(k)
            low = _plus_lanes(low, amounts[t], table, start)
            high = _plus_lanes(high, amounts[t], table, start + further)
        both = low + high
        for lane in range(min(2 * LANES, n_classes - k)):
            scores[row, np.uint64(k + lane)] += both[lane]
